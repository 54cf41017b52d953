"""How quick the page is in headless Chromium, which draws with no graphics card."""

import time
from collections.abc import Iterator
from io import BytesIO
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright
from skimage import data

from benchmarks.page_rig import PATIENCE_S, SIZES, Served, launch_chromium, wait_for
from benchmarks.sketches import scribbles, write_svg
from benchmarks.table import Options, Row
from dtnd.board.plotter import Plotter
from dtnd.logfile import parse_log
from dtnd.shading.options import STYLES
from dtnd.virtual.process import VirtualProcess

_STARTS = 5
_DRAG_MOVES = 150
_STOPS = 10
_CLIENTS = 3
# From now on, the times of the frames in which the first item's ink has moved.
_COUNT_FRAMES = """() => {
    const ink = document.querySelector(".inks canvas");
    let before = ink.style.transform;
    window.movedMs = [];
    requestAnimationFrame(function look(nowMs) {
        if (ink.style.transform !== before) movedMs.push(nowMs);
        before = ink.style.transform;
        requestAnimationFrame(look);
    });
}"""
# The time from a change of a slider to the frame after the first item has new ink.
_TIME_SLIDER = """(slider, value) => new Promise((resolve) => {
    const ink = document.querySelector(".inks canvas");
    const [before, startMs] = [ink.dataset.ink, performance.now()];
    new MutationObserver(() => ink.dataset.ink !== before &&
        requestAnimationFrame(() => resolve((performance.now() - startMs) / 1000))
    ).observe(ink, { attributes: true });
    slider.value = value;
    for (const type of ["input", "change"]) slider.dispatchEvent(new Event(type));
})"""


def run(options: Options) -> Iterator[Row]:
    with sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        for measure in (_start, _photo, _drag_and_stop, _reloads):
            with TemporaryDirectory() as folder:
                yield from measure(browser, Path(folder), options)


def _page(browser: Browser, size: str = "desktop") -> Page:
    page = browser.new_page(**SIZES[size])
    page.set_default_timeout(PATIENCE_S * 1000)
    return page


def _start(browser: Browser, folder: Path, options: Options) -> Iterator[Row]:
    times_s = []
    for _ in range(_STARTS):
        with _page(browser) as page:
            start_s = time.perf_counter()
            with Served(folder, "--virtual") as served:
                page.goto(served.url, wait_until="commit")
                page.wait_for_function("() => document.querySelector('.invitation')")
                times_s.append(time.perf_counter() - start_s)
    yield Row("page_ready_s", "From `dtnd serve` to a usable page", median(times_s), "s", "≤ 1 s")


def _photo(browser: Browser, folder: Path, options: Options) -> Iterator[Row]:
    """Each change comes while the last one is being planned, as it does under an owner's hand."""
    picture = BytesIO()
    Image.fromarray(data.astronaut()).resize((3000, 3000)).save(picture, "JPEG")
    with Served(folder, "--virtual") as served, _page(browser) as page:
        served.until(lambda now: now["board"]["status"])
        served.act("machine/change", changes={"sheet.size": "a4"})
        served.upload("portrait.jpg", picture.getvalue())
        page.goto(served.url)
        page.locator(".item").click()
        for style in ["lines"] if options.quick else STYLES:
            page.get_by_role("radio", name=style).click()
            served.until(lambda now, style=style: style in str(now["composition"]))
            served.planned()
            slider = page.get_by_label("Brightness", exact=True)
            times_s = [slider.evaluate(_TIME_SLIDER, value) for value in (10, 20, -10, -20, 0)]
            label = f"From a photo's slider to its new ink, `{style}`, 190 mm"
            yield Row(f"page_preview_{style}_s", label, median(times_s), "s", "≤ 1 s")


def _drag_and_stop(browser: Browser, folder: Path, options: Options) -> Iterator[Row]:
    count = 10_000 if options.quick else 100_000
    drawing = write_svg(scribbles(np.random.default_rng(options.seed), count), folder / "x.svg")
    with Served(folder, "--virtual") as served, _page(browser) as page:
        served.until(lambda now: now["board"]["status"])
        served.act("virtual/speed", speed=1)
        idle_s = _stop_s(served)
        item = served.upload("x.svg", drawing.read_bytes())
        page.goto(served.url)
        page.locator(".inks canvas[data-ink]").first.wait_for(state="attached")

        frame = page.locator(".frame").bounding_box()
        x, y = frame["x"] + frame["width"] / 2, frame["y"] + frame["height"] / 2
        page.evaluate(_COUNT_FRAMES)
        page.mouse.move(x, y)
        page.mouse.down()
        before_s = _cpu_s(browser)
        page.mouse.move(x + _DRAG_MOVES, y + _DRAG_MOVES / 3, steps=_DRAG_MOVES)
        moved_ms = page.evaluate("movedMs")
        frame_ms = 1000 * (_cpu_s(browser) - before_s) / len(moved_ms)
        page.mouse.up()
        rate = 1000 * (len(moved_ms) - 1) / (moved_ms[-1] - moved_ms[0])
        yield Row("page_drag_fps", f"Dragging {count:,} strokes", rate, "frames/s", "≥ 30")
        yield Row(
            "page_frame_ms", "The browser's CPU time for each frame", frame_ms, "ms", "≤ 33 ms"
        )

        turns = iter(range(1, _STOPS + 1))

        def replan() -> None:
            served.act("compose/change", id=item, changes={"at": [next(turns), 0]})
            served.until(lambda now: now["plan"]["stage"] not in ("", "Planning"))

        label = "From Stop's request to the board's answer, while that is planned"
        busy_s = _stop_s(served, replan)
        peer = "With nothing to plan", "page_stop_idle_s", idle_s
        yield Row("page_stop_s", label, busy_s, "s", "as the peer", *peer)


def _cpu_s(browser: Browser) -> float:
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return sum(process["cpuTime"] for process in processes)


def _stop_s(served: Served, before=lambda: None) -> float:
    """The slowest of several, each of a moving gondola."""
    times_s = []
    for way in islice(cycle((1, -1)), _STOPS):
        before()
        served.act("board/jog", jog={"wall": [way, 0]}, mm=100)
        start_s = time.perf_counter()
        served.act("board/halt")
        times_s.append(time.perf_counter() - start_s)
        wait_for(lambda: not served.status()["is_busy"])
    return max(times_s)


def _reloads(browser: Browser, folder: Path, options: Options) -> Iterator[Row]:
    """The board logs its steps. They must be those of the same drawing with no page open."""
    count, times_s = 10 if options.quick else 100, []
    drawing = write_svg(scribbles(np.random.default_rng(options.seed), 600), folder / "x.svg")
    with VirtualProcess(speed=1000) as board, Served(folder, "--port", board.url) as served:
        served.upload("x.svg", drawing.read_bytes())
        (crc,) = served.planned()["parts"]

        def drawn(meanwhile=lambda: None) -> np.ndarray:
            board.do("speed 1")
            served.act("board/start", crc=crc)
            wait_for(lambda: served.status()["state"] == "drawing")
            meanwhile()
            board.do("speed 1000")
            wait_for(lambda: served.status()["state"] == "ready")
            with Plotter(board.url) as plotter:
                log = parse_log(plotter.pull())
            return np.array([log.left_steps, log.right_steps, log.pen_down, log.underruns])

        def reload() -> None:
            pages = [_page(browser, size) for size in islice(cycle(SIZES), _CLIENTS)]
            for page in pages:
                page.goto(served.url)
            for page in islice(cycle(pages), count):
                least, start_s = int(100 * served.status()["progress"]), time.perf_counter()
                page.reload(wait_until="commit")
                page.wait_for_function("() => document.querySelector('.inks [data-ink]')")
                times_s.append(time.perf_counter() - start_s)
                percent, _, state = page.title().partition("% · ")
                if state != "Drawing" or not least <= int(percent) <= least + 1:
                    raise RuntimeError(f"At {least}%, a page showed {page.title()}.")
            for page in pages:
                page.close()

        if not np.array_equal(drawn(), drawn(reload)):
            raise RuntimeError("The reloads changed the steps.")
    label = f"The slowest of {count} reloads from {_CLIENTS} pages; steps unchanged"
    yield Row("page_reload_s", label, max(times_s), "s", "≤ 1 s")
