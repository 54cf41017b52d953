"""The Compose screen, by pointer, touch and keyboard."""

import numpy as np
import pytest
from PIL import Image

from benchmarks.page_rig import Served, wait_for
from support.page import DTND_ON_A_LAN, Owner

MARKUP = "<img src=x onerror=window.ran=1>"
HOSTILE = """<svg xmlns="http://www.w3.org/2000/svg" width="90mm" height="60mm" viewBox="0 0 90 60"
xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape" onload="window.ran=1" fill="none">
<script>window.ran=1</script>
<g inkscape:groupmode="layer" inkscape:label="&lt;img src=x onerror=window.ran=1&gt;">
<circle cx="30" cy="30" r="20" stroke="blue"/></g>
<g inkscape:groupmode="layer" inkscape:label="Frame"><path d="M5 5H85V55H5z" stroke="black"/></g>
</svg>"""
OFF_ITS_PAGE = """<svg xmlns="http://www.w3.org/2000/svg" width="40mm" height="40mm"
viewBox="0 0 40 40"><path d="M10 10V30H70" fill="none" stroke="black" stroke-width="0.1"/></svg>"""
DRAG_A_FILE = """([type, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "long.svg"));
    document.body.dispatchEvent(new DragEvent(type, { dataTransfer, bubbles: true }));
}"""


def item_of(served, index=0):
    return served.until()["composition"]["items"][index]


def middle_of(locator):
    box = locator.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def drag(owner, *fingers):
    """Each finger is a start and an end, in pixels."""
    if owner.size == "desktop":
        ((start, end),), mouse = fingers, owner.page.mouse
        mouse.move(*start)
        mouse.down()
        mouse.move(*end, steps=3)
        mouse.up()
        return
    browser = owner.context.new_cdp_session(owner.page)
    for kind, share in [("Start", 0), ("Move", 0.5), ("Move", 1), ("End", None)]:
        places = [] if share is None else [start + share * (end - start) for start, end in fingers]
        points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(places)]
        browser.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})


@pytest.mark.parametrize("size", ["desktop", "phone"])
def test_handles_move_scale_and_turn_at_true_scale(browser, served, size):
    with Owner(browser, size, served.url) as owner:
        owner.press("Try the rabbit")
        owner.waits_for_the_plan()
        frame = owner.page.locator(".frame")
        low, high = (middle_of(owner.page.locator(".corner").nth(index)) for index in (1, 2))
        px_per_mm = (low - high)[1] / float(owner.field("Height").input_value())

        def changed(name, start, end):
            before = item_of(served)[name]
            drag(owner, (start, end))
            wait_for(lambda: item_of(served)[name] != before)
            owner.waits_for_the_plan()
            return item_of(served)[name]

        middle = middle_of(frame)
        at = changed("at", middle, middle + px_per_mm * np.array([30, 20]))
        assert at == pytest.approx([30, -20], abs=0.3)
        corners = [middle_of(owner.page.locator(".corner").nth(index)) for index in (0, 2)]
        assert changed("scale", corners[1], 1.25 * corners[1] - 0.25 * corners[0]) == pytest.approx(
            1.25, abs=0.02
        )
        assert middle_of(owner.page.locator(".corner").first) == pytest.approx(corners[0], abs=1.5)
        left = middle_of(frame) - (60, 0)
        assert changed("rotate", middle_of(owner.page.locator(".turn")), left) == 90

        if size == "phone":
            width = frame.bounding_box()["width"]
            apart = np.array([20.0, 0])
            drag(owner, (middle - apart, middle - 2 * apart), (middle + apart, middle + 2 * apart))
            wait_for(lambda: frame.bounding_box()["width"] == pytest.approx(2 * width, rel=0.05))
        else:
            x_mm = item_of(served)["at"][0]
            frame.focus()
            owner.page.keyboard.press("Shift+ArrowLeft")
            wait_for(lambda: item_of(served)["at"][0] == pytest.approx(x_mm - 10))
            owner.page.keyboard.press("Delete")
            owner.sees("Removed Rabbit")
            owner.page.keyboard.press("Control+z")
            frame.wait_for()
        assert item_of(served)["rotate"] == 90


def test_a_photo_and_a_caption_in_other_styles_and_pens(browser, served):
    ramp = np.add.outer(np.arange(90), np.arange(120)).astype(np.uint8)
    Image.fromarray(ramp).save(photo := served.folder / "ramp.png", dpi=(50, 50))
    with Owner(browser, "desktop", served.url) as owner:

        def replanned(change):
            before = served.planned()
            change()
            after = served.until(lambda now: now["plan"]["job"] not in (None, before))["plan"][
                "job"
            ]
            owner.page.locator(f".inks canvas[data-ink='{after['key']}']:not(.hidden)").wait_for()
            return before, after

        owner.add(photo)
        owner.waits_for_the_plan()
        before, after = replanned(lambda: owner.field("Brightness").fill("50"))
        assert after["drawn_mm"] < 0.9 * before["drawn_mm"]
        replanned(lambda: owner.choose("Wave"))
        assert item_of(served)["shading"]["style"] == "wave"

        replanned(lambda: owner.press("Add text"))
        owner.expects(owner.field("Words")).to_be_focused()
        owner.page.keyboard.type("Größe 5 €")
        wait_for(lambda: item_of(served, 1)["text"] == "Größe 5 €")
        _, after = replanned(lambda: owner.field("Its colour").fill("#ff0000"))
        assert [pen["name"] for pen in after["pens"]] == ["red", "black"]
        _, after = replanned(lambda: owner.press("Draw black earlier"))
        assert [pen["name"] for pen in after["pens"]] == ["black", "red"]
        _, after = replanned(lambda: owner.field("Use another pen for red").fill("#0000ff"))
        assert [pen["name"] for pen in after["pens"]] == ["black", "blue"]
        owner.look("compose-text")


def test_names_stay_text_and_bad_files_offer_their_cures(browser, served):
    def add(name, text):
        owner.add({"name": name, "mimeType": "text/plain", "buffer": text.encode()})

    with Owner(browser, "desktop", served.url) as owner:
        add(f"{MARKUP}.svg", HOSTILE)
        owner.waits_for_the_plan()
        owner.page.get_by_text("More options").click()
        owner.page.get_by_role("switch", name=MARKUP).click()
        served.until(lambda now: now["plan"]["job"] and len(now["plan"]["job"]["pens"]) == 1)
        owner.look("compose-layers")
        assert owner.page.evaluate("[window.ran, document.images.length]") == [None, 1]

        add("../../notes.svg", "This is no drawing.")
        owner.expects(owner.page.get_by_role("alert")).to_contain_text("notes.svg")
        owner.look("compose-bad-file")
        owner.press("Remove it")
        add("empty.gcode", "")
        owner.press("Remove it")
        owner.waits_for_the_plan()
    assert {file.name for file in served.folder.iterdir()} == {"dtnd-page"}


@pytest.mark.parametrize("size", ["desktop", "phone"])
def test_over_the_lan_from_a_dropped_file_to_a_lost_server(browser, tmp_path, board, size):
    with Served(tmp_path, "--lan", "--port", board.url, dtnd=DTND_ON_A_LAN) as served:
        (url,) = served.printed["lan_urls"]
        with Owner(browser, size, url.partition("?")[0]) as owner:
            owner.sees("This address is missing its token")
            owner.look("no-token")
            owner.page.goto(f"{url}#setup/board")
            owner.press("Update the firmware")
            owner.sees("The plotter is ready: its files were up to date")
            owner.look("board-flashed")

            owner.page.evaluate(DRAG_A_FILE, ["dragover", OFF_ITS_PAGE])
            owner.sees("Drop to add it")
            owner.look("dropping")
            owner.page.evaluate(DRAG_A_FILE, ["drop", OFF_ITS_PAGE])
            owner.press("Go to Draw")
            owner.sees("30 × 20 mm")
            owner.look("draw-left-out")
            owner.press("Keep all of long.svg")
            owner.sees("60 × 20 mm")

            owner.go("Set up")
            for name in ("All settings", "Motors"):
                owner.page.locator("summary", has_text=name).click()
            owner.page.get_by_role("switch", name="Invert left").click()
            served.until(lambda now: now["machine"]["values"]["motors.invert_left"])
            owner.look("all-settings")
            (tmp_path / "plotter.toml").write_text("[machine]\nspan = 500\n")
            owner.sees("Did you mean span_mm?")
            owner.page.get_by_role("alert").scroll_into_view_if_needed()
            owner.look("broken-settings")

            if size == "desktop":
                owner.press("Open on a phone")
                owner.page.get_by_role("img", name="QR code").wait_for()
                owner.look("qr-code")
                owner.button("Stop").click(trial=True)  # no dialog covers it
                owner.page.keyboard.press("Escape")
                owner.expects(owner.button("Open on a phone")).to_be_focused()
            served.close()
            owner.sees("The server does not answer")
            owner.look("no-server")


def test_numbers_are_read_as_people_type_them(browser, served):
    understood = {"12,5": 12.5, " -3. ": -3, "−.5": -0.5, "+7MM": 7, "0,125 mm": 0.125}
    refused = ["", "1,200", "1.200,5", "1 200", "5cm", "0x10", "Infinity"]
    read = """async (texts) => {
        const { parseNumber } = await import(new URL("format.js", document.scripts[0].src));
        return JSON.parse(JSON.stringify(texts.map((text) => parseNumber(text, "mm"))));
    }"""
    with Owner(browser, "desktop", served.url) as owner:
        numbers = owner.page.evaluate(read, [*understood, *refused])
    assert numbers == [*understood.values(), *[None] * len(refused)]


def test_two_edits_within_one_frame_both_hold(browser, served):
    (served.folder / "line.svg").write_text(OFF_ITS_PAGE)
    with Owner(browser, "desktop", served.url) as owner:
        owner.add(served.folder / "line.svg")
        owner.waits_for_the_plan()
        owner.page.evaluate("void (window.requestAnimationFrame = () => 1)")
        owner.type("Turn", 15)
        wait_for(lambda: item_of(served)["rotate"] == 15)
        owner.page.wait_for_timeout(300)  # for the answer to reach the page
        owner.type("Right of home", 20)
        wait_for(lambda: item_of(served)["at"][0] == 20)
        assert item_of(served)["rotate"] == 15
