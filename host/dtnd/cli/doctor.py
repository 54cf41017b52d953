"""`dtnd doctor`."""

from dtnd.cli.board_options import port_option
from dtnd.cli.common import command, emit, shown_progress, unread_config


@command("doctor", unread_config)
@port_option
def doctor_command(port: str | None) -> None:
    """Measure a connected board, and print a report to put in a bug report.

    It shows versions, memory, the self-test, and the time of a tick and of a flash erase. Nothing
    moves, and the report holds no secret. The exit status is 1 if there is a fault.
    """
    from dtnd.install.doctor import diagnose

    with shown_progress() as progress:
        diagnosis = diagnose(port, progress)
    facts = {
        "has_fault": diagnosis.has_fault,
        "findings": [finding._asdict() for finding in diagnosis.findings],
        "measured": diagnosis.measured,
    }
    emit(facts, diagnosis.text())
    if diagnosis.has_fault:
        raise SystemExit(1)
