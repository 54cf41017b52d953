"""What a connected board measures of itself, each figure with a verdict. Nothing moves."""

import platform
from collections.abc import Iterator
from importlib.metadata import version
from statistics import median
from typing import Any, Literal, NamedTuple

from dtnd.board import errors
from dtnd.board.control import status_at_rest
from dtnd.board.files import Files, Listing
from dtnd.board.link import Link
from dtnd.board.status import Status
from dtnd.board.transfer import VIRTUAL_MACHINE, board_settings
from dtnd.hardware.catalog import BoardSpec, identify
from dtnd.hardware.flash_room import LEAST_LOG_BYTES
from dtnd.install.running import probe
from dtnd.progress import Progress
from dtnd_firmware import outcomes, protocol

Verdict = Literal["ok", "warning", "fault"]

_LEAST_HEAP_BYTES = 8000
_LEAST_SYSTEM_BYTES = 16_000
_MOST_LOAD = 0.8  # of a tick: the rest is for the link, the button and reading the path
_MOST_ERASE_MS = 400  # what the step queue is sized for
_MOST_POLLED_STALL_MS = 2  # beyond this the polled output's clock slips
_WEAKEST_DBM = -80


class Finding(NamedTuple):
    name: str
    value: str
    verdict: Verdict = "ok"
    advice: str = ""


class Diagnosis(NamedTuple):
    """It holds no secret, and names no network."""

    findings: list[Finding]
    measured: dict[str, Any]  # as the board gave it

    @property
    def has_fault(self) -> bool:
        return any(finding.verdict == "fault" for finding in self.findings)

    def text(self) -> str:
        lines = []
        for name, value, verdict, advice in self.findings:
            lines.append(f"{'ok' if verdict == 'ok' else verdict.upper():8}{name:15}{value}")
            lines += [f"{'':23}{advice}"] * bool(advice)
        return "\n".join(lines)


def diagnose(port: str | None = None, progress: Progress | None = None) -> Diagnosis:
    """The board must be at rest. A paused drawing is kept."""
    progress = progress or Progress()
    computer = f"Python {platform.python_version()} on {platform.platform()}"
    findings = [Finding("Computer", f"dtnd-plotter {version('dtnd-plotter')}, {computer}")]
    measured: dict[str, Any] = {}
    with Link(port) as link:
        findings.append(Finding("Link", "Wi-Fi" if link.is_wifi else link.port))
        try:
            status_at_rest(link)
            topics = (protocol.SYSTEM, protocol.TIMING, protocol.FLASH, protocol.RADIO)
            for done, topic in enumerate(topics):
                progress.step("Measuring", done / len(topics))
                measured[topic] = link.report(topic)
        except (errors.NoFirmwareError, errors.OtherVersionError, errors.SilenceError) as error:
            findings.append(Finding("Firmware", error.problem, "fault", "Flash the board."))
            # A silent board may be drawing, and must not be interrupted.
            if not isinstance(error, errors.SilenceError) and (found := probe(link)):
                findings += _versions(found.machine, found.build)
            return Diagnosis(findings, measured)
        measured[protocol.RADIO].pop("address", None)
        findings += _judge(link, link.status(), Files(link).listing(), measured)
    return Diagnosis(findings, measured)


def _check(name: str, value: str, is_fine: bool, verdict: Verdict, advice: str) -> Finding:
    return Finding(name, value) if is_fine else Finding(name, value, verdict, advice)


def _versions(machine: str, build: str) -> Iterator[Finding]:
    board = identify(machine)
    yield _check("Board", machine, bool(board), "fault", "The firmware does not support it.")
    is_recent = not (board and board.is_too_old(build))
    advice = f"It needs {board and board.oldest_release} or later. Flash the board."
    yield _check("MicroPython", build.rpartition("; ")[2], is_recent, "fault", advice)


def _judge(
    link: Link, status: Status, listing: Listing, measured: dict[str, Any]
) -> Iterator[Finding]:
    facts = {name: value for report in measured.values() for name, value in report.items()}
    if listing.machine == VIRTUAL_MACHINE:
        yield Finding("Board", "virtual, so there is no hardware to measure")
    else:
        yield from _versions(listing.machine, facts.get("micropython", ""))
    can_start = status.outcome not in outcomes.CANNOT_START
    state = f"protocol {protocol.VERSION}, {status.state}, last outcome {status.outcome}"
    yield _check("Firmware", state, can_start, "fault", status.describe())
    for topic, report in measured.items():
        if "error" in report:
            yield Finding(topic.capitalize(), report["error"], "fault", "Please report this.")
    yield _check(
        "Free flash", f"{listing.free_bytes / 1000:,.0f} kB", listing.free_bytes >= LEAST_LOG_BYTES,
        "warning", "There is little room for a log. Remove files, or upload a smaller drawing.",
    )  # fmt: skip
    if status.underruns:
        advice = "The step queue ran dry. Lower limits.speed_mm_s or motors.microsteps."
        yield Finding("Last drawing", f"{status.underruns} underruns", "warning", advice)
    if "self_test" in facts:
        yield from _system(facts)
    board = identify(listing.machine)
    if board and "tick_work_us" in facts:
        yield from _timing(facts, status.tick_us, board)
        name = board_settings(link).board.name
        advice = f"Its pins are another board's. Flash it as {board.name}."
        yield _check("Settings", f"for {name}", name == board.name, "fault", advice)
    if times_ms := [time_us / 1000 for time_us in facts.get("erase_us", ())]:
        yield _check(
            "Flash erase", f"{median(times_ms):.0f} ms, and at most {max(times_ms):.0f} ms",
            max(times_ms) <= 1.1 * _MOST_ERASE_MS,
            "warning", "The flash is slow or worn, so a drawing may halt for a moment.",
        )  # fmt: skip
    if board and board.has_radio:
        yield _radio(facts)


def _system(facts: dict[str, Any]) -> Iterator[Finding]:
    passes = facts["self_test"]
    advice = "Its compiled arithmetic is wrong. Flash it again, and report this if it stays."
    yield _check("Self-test", "passed" if passes else "failed", passes, "fault", advice)
    advice = "A drawing may run out of it. Lower motors.microsteps, or switch Wi-Fi off."
    rings = f", beside rings of {facts['ring_words']} words" if "ring_words" in facts else ""
    free = facts["heap_free_bytes"]
    value = f"{free / 1000:.0f} kB{rings}"
    yield _check("Free memory", value, free >= _LEAST_HEAP_BYTES, "warning", advice)
    if (free := facts.get("system_free_bytes")) is not None:
        value, advice = f"{free / 1000:.0f} kB free", "Wi-Fi may drop out for lack of it."
        yield _check("Radio memory", value, free >= _LEAST_SYSTEM_BYTES, "warning", advice)


def _timing(facts: dict[str, Any], tick_us: int, board: BoardSpec) -> Iterator[Finding]:
    load = facts["tick_work_us"] / tick_us
    clock = f" at {facts['cpu_hz'] / 1e6:.0f} MHz" if "cpu_hz" in facts else ""
    yield _check(
        "Tick time", f"{facts['tick_work_us']} of {tick_us} µs at top speed{clock} ({load:.0%})",
        load <= _MOST_LOAD, "fault" if load >= 1 else "warning",
        "The board may not keep up. Raise tracker.tick_us, or lower motors.microsteps.",
    )  # fmt: skip
    stall_ms, collection_ms = facts["longest_stall_us"] / 1000, facts.get("collection_us", 0) / 1000
    yield _check(
        "Longest stall", f"{stall_ms:.1f} ms; collecting garbage takes {collection_ms:.0f} ms",
        board.output == "pio" or stall_ms <= _MOST_POLLED_STALL_MS,
        "warning", "Steps will come late, though none is lost. Try with Wi-Fi off.",
    )  # fmt: skip


def _radio(radio: dict[str, Any]) -> Finding:
    state = radio.get("state", "unknown")
    if state == "off" and radio.get("has_wifi_settings"):
        return Finding("Wi-Fi", "set up, but it did not start", "fault", "Set it up again.")
    if state == "joined":
        advice = "The signal is weak, so commands may be slow."
        return _check(
            "Wi-Fi", f"{radio['dbm']} dBm", radio["dbm"] >= _WEAKEST_DBM, "warning", advice
        )
    return _check("Wi-Fi", state, state == "off", "warning", "It is not on its network.")
