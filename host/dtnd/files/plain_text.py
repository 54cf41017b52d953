"""Bytes to text, for the files that owners type or export."""

import io

from dtnd.errors import DtndError


def open_text(data: bytes, max_lines: int, max_line_bytes: int = 200_000) -> io.TextIOWrapper:
    """Lines with any ending. Stray bytes survive only in comments, so they are not refused."""
    if b"\0" in data:
        raise DtndError(
            "this is not plain text, but binary or UTF-16. Check that it is the right file, and "
            "save it with the encoding UTF-8."
        )
    if max(data.count(b"\n"), data.count(b"\r")) > max_lines:
        raise DtndError(f"it is over the limit of {max_lines:,} lines. Simplify it, or split it.")
    step = max_line_bytes // 2  # a line over the limit covers one of these windows
    for start in range(0, len(data) - step, step):
        if data.find(b"\n", start, start + step) == data.find(b"\r", start, start + step) == -1:
            line = data.count(b"\n", 0, start) + 1
            raise DtndError(f"line {line} is over the limit of {step:,} characters. Break it up.")
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", errors="replace")
