"""The virtual plotter in a process of its own, so that it takes no time from its caller."""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any, Self

from dtnd.board.stored_settings import choices_of
from dtnd.errors import DtndError
from dtnd.settings import Settings
from dtnd.settings_file import settings_from


class VirtualProcess:
    """It has these settings, hangs at home and answers at `url`. It ends when its caller does."""

    def __init__(self, settings: Settings | None = None, speed: float = 1.0) -> None:
        self._turn = threading.Lock()
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,  # a Ctrl-C in the terminal is the caller's
        )
        try:
            self.url: str = self.do(json.dumps([choices_of(settings or Settings()), speed]))["url"]
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def do(self, line: str) -> dict[str, Any]:
        """Act as `console.HELP` describes. Returns the true `x_mm`, `y_mm`, `steps` and `state`."""
        assert self._child.stdout
        answer = ""
        with self._turn, suppress(OSError, ValueError):
            print(" ".join(line.splitlines()), file=self._child.stdin, flush=True)
            answer = self._child.stdout.readline()
        facts: dict[str, Any] = json.loads(answer or '{"error": "The virtual board has ended."}')
        if "error" in facts:
            raise DtndError(facts["error"])
        return facts

    def close(self) -> None:
        with suppress(OSError), self._child:
            self._child.kill()


def _main() -> None:
    from dtnd.virtual.console import obey_lines
    from dtnd.virtual.server import VirtualServer

    answers, sys.stdout = sys.stdout, sys.stderr  # the firmware prints why it cannot start

    def answer(facts: dict[str, Any]) -> None:
        print(json.dumps(facts), file=answers, flush=True)

    def obey_until_the_caller_ends() -> None:
        try:
            obey_lines(server, sys.stdin, answer)
        finally:
            server.close()

    choices, speed = json.loads(input())
    try:
        server = VirtualServer(settings_from(choices), speed)
    except DtndError as error:
        answer({"error": str(error)})
        return
    answer({"url": server.url})
    threading.Thread(target=obey_until_the_caller_ends, daemon=True).start()
    server.run()


if __name__ == "__main__":
    _main()
