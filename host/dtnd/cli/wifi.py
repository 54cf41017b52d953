"""`dtnd wifi`."""

import sys

import click

from dtnd.cli.board_options import force_option
from dtnd.cli.common import Result, command, shown_progress, unread_config
from dtnd.errors import DtndError


@command("wifi", unread_config)
@click.option("--network", metavar="NAME", help="Join this network. Its password is asked for.")
@click.option("--name", metavar="NAME", help="What to call the plotter.  [default: plotter]")
@click.option("--country", metavar="XX", help="Allow that country's channels, such as 12 and 13.")
@click.option("--new-key", is_flag=True, help="Change the key, which locks other computers out.")
@click.option("--off", is_flag=True, help="Switch Wi-Fi off, and remove its password and key.")
@click.option("--forget", metavar="NAME", help="Only remove a plotter's key from this computer.")
@click.option("--port", metavar="PORT", envvar="DTND_PORT", help="The board's USB port.")
@force_option
def wifi_command(
    network: str | None,
    name: str | None,
    country: str | None,
    new_key: bool,
    off: bool,
    forget: str | None,
    port: str | None,
    force: bool,
) -> Result:
    """Put a plugged-in board on Wi-Fi, or pair this computer with one that is.

    Every command then works without the cable. The password is typed, or piped in.
    """
    from dtnd.board import pairing
    from dtnd.install import wifi

    if sum(map(bool, (off, forget, network or name or country or new_key))) > 1:
        raise click.UsageError("--off and --forget go with no other change.")
    if forget:
        pairing.forget(forget)
        return {"forgotten": forget}, f"This computer has no key for {forget} now."
    if off:
        wifi.switch_off(port, force)
        return {"state": "off"}, "Wi-Fi is off, and its password and key are removed."

    def set_up(network: str | None) -> "wifi.Paired":
        password = _password(network) if network else ""
        with shown_progress() as progress:
            return wifi.set_up(
                network, password, name=name, country=country, new_key=new_key,
                port=port, force=force, progress=progress,
            )  # fmt: skip

    try:
        paired = set_up(network)
    except wifi.NoNetworkError:
        paired = set_up(click.prompt("The Wi-Fi network's name", err=True))
    advice = (
        "Unplug the cable, and every command finds it."
        if paired.is_reachable
        else "This computer cannot reach it: join the same network, and not a guest network."
    )
    text = f"{paired.name} is on {paired.network} at {paired.address} ({paired.dbm} dBm). {advice}"
    return {**paired._asdict(), "port": paired.port}, text


def _password(network: str) -> str:
    if not sys.stdin.isatty():
        if not (line := sys.stdin.readline()):
            raise DtndError("No password was piped in. For an open network, give an empty line.")
        return line.rstrip("\r\n")
    words = f"The password of {network} (none if it is open)"
    return str(click.prompt(words, "", hide_input=True, show_default=False, err=True))
