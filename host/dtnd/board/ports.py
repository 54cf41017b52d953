"""Finding a board's serial port, and opening it without resetting the board."""

import errno
import time
from contextlib import suppress

import serial
from mpremote.transport import TransportError
from mpremote.transport_serial import SerialTransport
from serial.tools import list_ports

from dtnd.board.errors import BusyPortError, ManyBoardsError, NoBoardError
from dtnd.errors import DtndError

BUSY_PATIENCE_S = 3.0  # another dtnd holds the port for a moment at each poll
WRITE_TIMEOUT_S = 10.0

# Raspberry Pi, Espressif and MicroPython, then the bridges on ESP32 boards: CP210x, CH34x, FTDI.
_USB_VENDORS = {0x2E8A, 0x303A, 0xF055, 0x10C4, 0x1A86, 0x0403}
_ESPRESSIF, _SERIAL_JTAG = 0x303A, 0x1001
WIFI_SCHEME = "wifi://"


def board_ports() -> list[str]:
    return sorted(port.device for port in list_ports.comports() if port.vid in _USB_VENDORS)


def wifi_ports() -> list[str]:
    """The plotters that this computer is paired with, whether or not they are switched on."""
    from dtnd.board.pairing import paired_names

    return [WIFI_SCHEME + name for name in paired_names()]


def full_name(port: str) -> str:
    """A paired plotter's bare name stands for its `wifi://` port."""
    if port.lower().startswith(WIFI_SCHEME):
        return port.lower().rstrip("/")
    wifi_port = WIFI_SCHEME + port.lower()
    return wifi_port if "/" not in port and wifi_port in wifi_ports() else port


def is_micropythons_own_usb(port: str) -> bool:
    """Whether an ESP32's port is made by the program, and so ends when its boot loader starts."""
    return any(
        found.device == port and found.vid == _ESPRESSIF and found.pid != _SERIAL_JTAG
        for found in list_ports.comports()
    )


def find_port(usb_only: bool = False) -> str:
    ports = board_ports() or ([] if usb_only else wifi_ports())
    if not ports:
        raise NoBoardError("No board found.")
    if len(ports) > 1:
        raise ManyBoardsError(ports)
    return ports[0]


def open_port(port: str) -> SerialTransport:
    """mpremote opens it, because it moves DTR and RTS in the order that spares an ESP32."""
    deadline = time.monotonic() + BUSY_PATIENCE_S
    while True:
        try:
            transport = SerialTransport(port)
            transport.serial.write_timeout = WRITE_TIMEOUT_S
        except (ValueError, serial.SerialException) as error:
            raise DtndError(f"Cannot use the port {port}: {error}.") from error
        except TransportError:
            problem = _diagnose(port)
            if problem and not isinstance(problem, BusyPortError):
                raise problem from None
            if time.monotonic() > deadline:
                raise problem or BusyPortError(f"{port} is busy.") from None
            time.sleep(0.03)
        else:
            return transport


def close_port(transport: SerialTransport) -> None:
    if transport.device_name.lower().startswith("socket://"):
        # pyserial would sleep for 0.3 s after closing a socket, which is all that `status` has.
        transport.serial._socket.close()
        transport.serial.is_open = False
        return
    _hang_up(transport.serial)


def _hang_up(port: serial.Serial) -> None:
    """Windows would clear DTR before RTS, which resets an ESP32."""
    with suppress(OSError):  # it may be unplugged by now, or have no such lines
        port.rts = False
        port.dtr = False
    port.close()


def _diagnose(port: str) -> DtndError | None:
    """Try again for the reason, which mpremote does not give."""
    try:
        _hang_up(serial.serial_for_url(port, exclusive=True))
    except OSError as error:
        # Windows gives only a text, and denies access to a port that is in use.
        if error.errno in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
            return BusyPortError(f"{port} is busy.")
        if error.errno == errno.EACCES:
            return DtndError(
                f"You have no permission to use {port}. Join the group that owns it "
                "(dialout or uucp), then log in again."
            )
        return NoBoardError(f"No board at {port} ({error}).")
    return None
