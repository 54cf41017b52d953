"""The board's files through its REPL, for installing. This stops the firmware for a while."""

import ast
import base64
import binascii
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from struct import error as StructError
from typing import Any

from mpremote.transport import TransportError, TransportExecError
from mpremote.transport_serial import SerialTransport

from dtnd.board.errors import SilenceError
from dtnd.board.link import REBOOTED, RESTART, Link
from dtnd.errors import DtndError
from dtnd.progress import Progress
from dtnd_firmware.protocol import STAGED_SUFFIX

# Base64 in long pieces needs under half the bytes of `mpremote cp`, and far fewer round trips.
CHUNK_BYTES = 3072
_RAW_BANNER = b"raw REPL; CTRL-B to exit\r\n"
_TREE = """
def tree(folder):
 for name,kind,*_ in os.ilistdir(folder or '/'):
  yield from tree(folder+'/'+name) if kind==0x4000 else [folder+'/'+name]
"""


class BoardFiles:
    """A board at its raw REPL. Names reach it only as Python literals."""

    def __init__(self, transport: SerialTransport, patience_s: float) -> None:
        self._transport, self._patience_s = transport, patience_s
        helpers = Path(__file__).with_name("on_board.py").read_bytes()
        # Code with no answer waits for the next command, since round trips cost more than bytes.
        self._waiting = [ast.unparse(ast.parse(helpers))]  # without its comments

    def run(self, code: str) -> bytes:
        """Like mpremote's `exec`, whose timeout is fixed."""
        code, self._waiting = "\n".join([*self._waiting, code]), []
        printed, traceback = self._transport.exec_raw(code, timeout=self._patience_s)
        if traceback:
            raise TransportExecError(printed, traceback.decode(errors="replace"))
        return bytes(printed)

    def evaluate(self, expression: str) -> Any:
        printed = self.run(f"print(repr({expression}))")
        try:
            return ast.literal_eval(printed.decode().strip())
        except (ValueError, SyntaxError) as error:
            raise TransportError(f"the answer was {printed[:80]!r}") from error

    def identity(self) -> tuple[str, str, int]:
        """The board as MicroPython names it, the build, and the kind of .mpy file that it loads."""
        self._waiting.append("i=sys.implementation")
        machine, build, mpy = self.evaluate("(os.uname()[4],sys.version,getattr(i,'_mpy',0))")
        return machine, build, mpy

    def unique_id(self) -> str:
        self._waiting.append("import machine")
        return bytes(self.evaluate("machine.unique_id()")).hex()

    def leave_for_bootloader(self) -> None:
        """The port vanishes, so there is no answer to wait for."""
        self._transport.exec_raw_no_follow(
            "import machine,time;time.sleep(.2);machine.bootloader()"
        )
        self._transport.in_raw_repl = False

    def free_bytes(self) -> int:
        sizes = self.evaluate("tuple(os.statvfs('/'))")
        return int(sizes[1] * sizes[3])

    def size(self, name: str) -> int | None:
        size: int = self.evaluate(f"size({name!r})")
        return None if size < 0 else size

    def holds(self, name: str, data: bytes) -> bool:
        crc = binascii.crc32(data)
        return bool(self.evaluate(f"size({name!r})=={len(data)} and crc({name!r})=={crc}"))

    def names(self, folder: str = ".") -> list[str]:
        return list(self.evaluate(f"os.listdir({folder!r})"))

    def tree(self) -> list[str]:
        """Every file, by its name with folders."""
        self._waiting.append(_TREE)
        return [name.removeprefix("/") for name in self.evaluate("list(tree(''))")]

    def make_folder(self, name: str) -> None:
        self.run(f"if size({name!r})<0:os.mkdir({name!r})")

    def remove(self, name: str) -> None:
        self.run(f"if size({name!r})>=0:os.remove({name!r})")

    def rename(self, names: Mapping[str, str]) -> None:
        """littlefs replaces each target in one atomic step."""
        self.run(f"for a,b in {list(names.items())!r}:os.rename(a,b)")

    def read(self, name: str, progress: Progress | None = None) -> bytes | None:
        if (size := self.size(name)) is None:
            return None
        data = bytearray()
        self._waiting.append(f"f=open({name!r},'rb')")
        for _ in range(0, size, CHUNK_BYTES):
            # Printing base64 as text keeps it clear of the REPL's control characters.
            text = self.run(f"sys.stdout.write(binascii.b2a_base64(f.read({CHUNK_BYTES})))")
            with suppress(binascii.Error):  # the checksum below reports it
                data += base64.b64decode(text)
            if progress:
                progress.step("Fetching", len(data) / size)
        self._waiting.append("f.close()")
        if not self.holds(name, bytes(data)):
            raise DtndError(f"{name} was damaged on its way. Try again, or change the USB cable.")
        return bytes(data)

    def write(self, files: Mapping[str, bytes], progress: Progress | None = None) -> None:
        """Copy and verify every file beside its namesake, and only then replace them all."""
        done, total = 0, sum(map(len, files.values()))
        staged = {name + STAGED_SUFFIX: name for name in files}
        try:
            for scratch, name in staged.items():
                data = files[name]
                self._waiting.append(f"f=open({scratch!r},'wb')")
                for start in range(0, len(data), CHUNK_BYTES):
                    chunk = data[start : start + CHUNK_BYTES]
                    self.run(f"f.write(binascii.a2b_base64({base64.b64encode(chunk)!r}))")
                    if progress:
                        progress.step("Uploading", (done := done + len(chunk)) / total)
                self._waiting.append("f.close()")
                if not self.holds(scratch, data):
                    raise DtndError(
                        f"{name} was damaged on its way, so nothing was replaced. "
                        "Try again, or change the USB cable."
                    )
        except (DtndError, TransportExecError):
            for scratch in staged:
                self.remove(scratch)
            raise
        if staged:
            self.rename(staged)


@contextmanager
def board_files(link: Link) -> Iterator[BoardFiles]:
    """Interrupt whatever runs. A drawing brakes and stays resumable."""
    with link.connection(read_timeout_s=link.patience_s) as transport:
        patience = {"timeout": link.patience_s, "timeout_overall": link.patience_s}
        read_until = partial(transport.read_until, 1, **patience)
        # The firmware tidies up after itself. Only another program needs a soft reset.
        soft_reset, link.runs_firmware = not link.runs_firmware, False
        # mpremote's own `enter_raw_repl` prints whatever it did not expect.
        transport.serial.write(b"\r\x03")
        transport.serial.reset_input_buffer()
        steps = [(b"\r\x01", _RAW_BANNER), (b"\x04", REBOOTED), (b"", _RAW_BANNER)]
        for keys, answer in steps if soft_reset else steps[:1]:
            transport.serial.write(keys)
            if answer not in read_until(answer):
                raise SilenceError(f"MicroPython does not answer at {link.port}.")
        transport.in_raw_repl = True
        try:
            yield BoardFiles(transport, link.patience_s)
        except TransportExecError as error:
            reason = error.error_output.strip().rpartition("\n")[2]
            if reason.endswith(("ENOSPC", "OSError: 28")):
                reason = "its flash is full. Remove files with `mpremote rm`"
            raise DtndError(f"The transfer failed on the board: {reason}.") from error
        except (TransportError, StructError) as error:
            raise DtndError(
                f"The transfer to or from {link.port} broke off ({error}). No file is half "
                "replaced. Check the cable and try again."
            ) from error
        finally:
            if transport.in_raw_repl:
                with suppress(OSError):
                    # Ctrl-C ends a command that our own interruption may have left half sent.
                    transport.serial.write(b"\x03" + RESTART)
                    read_until(REBOOTED)
