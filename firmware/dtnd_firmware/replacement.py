"""Whether staged files may replace the drawing and the settings."""

from dtnd_firmware import protocol
from dtnd_firmware.checkpoint import counting_crc, machine_crc, read_config
from dtnd_firmware.outcomes import JobError
from dtnd_firmware.path_header import check_fit, read_header

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dtnd_firmware.plotter import Plotter
    from dtnd_firmware.ports import Board


def replace(board: "Board", plotter: "Plotter | None", names: "list[str]", force: bool) -> str:
    """Put the staged files in place, unless that would cost the place or an unfinished job."""
    path_name, config_name = (
        name + protocol.STAGED_SUFFIX * (name in names)
        for name in (protocol.PATH_FILE, protocol.CONFIG_FILE)
    )
    config = plotter.config if plotter else {}
    if protocol.CONFIG_FILE in names:
        try:
            config = read_config(board, config_name)
            counting_crc(config)
            machine_crc(config)
        except Exception:
            return protocol.BAD_REQUEST
    if plotter:
        checkpoint = plotter.checkpoint
        is_away = checkpoint.homed and checkpoint.steps != (0, 0)
        strands_job = checkpoint.bookmark and not _can_resume(board, plotter, path_name, config)
        if strands_job and not force:
            return protocol.HAS_JOB
        if is_away and counting_crc(config) != counting_crc(plotter.config) and not force:
            return protocol.AWAY
        if strands_job:
            plotter.drop_job()
    for name in names:
        board.rename(name + protocol.STAGED_SUFFIX, name)
    if plotter:
        plotter.forget_other_job()
    return protocol.OK


def _can_resume(
    board: "Board", plotter: "Plotter", path_name: str, config: "dict[str, Any]"
) -> bool:
    try:
        with board.open(path_name, "rb") as file:
            header = read_header(file)
        check_fit(header, config)
    except (OSError, JobError, KeyError):
        return False
    bookmark, old = plotter.checkpoint.bookmark, plotter.config
    is_same = machine_crc(config) == machine_crc(old) and counting_crc(config) == counting_crc(old)
    return is_same and bookmark is not None and bookmark.path_crc == header["crc"]
