"""`dtnd serve`."""

import sys
from contextlib import suppress
from pathlib import Path

import click

import dtnd
from dtnd.cli.board_options import port_option
from dtnd.cli.common import command, emit, note


@command("serve")
@click.option("--virtual", is_flag=True, help="Use a virtual plotter, with no hardware.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option("--lan", is_flag=True, help="Let a phone on your network in too, by a QR code.")
@port_option
def serve_command(
    virtual: bool, no_browser: bool, lan: bool, port: str | None, config: Path | None
) -> None:
    """Open a page to set the plotter up, place drawings, start them and watch.

    A drawing goes on if you close the page or press Ctrl-C.
    """
    import threading
    import webbrowser

    from dtnd.serve.server import PageServer, lan_addresses
    from dtnd.settings_file import DEFAULT_FILE

    if config:
        dtnd.load_settings(config)  # a mistyped name must not silently mean the kit
    addresses = lan_addresses() if lan else []
    file = config or DEFAULT_FILE
    server = PageServer(file, port=port, is_virtual=virtual, lan=addresses)
    lines = [f"The page is at {server.url}", *(f"On a phone: {url}" for url in server.lan_urls)]
    emit({"url": server.url, "lan_urls": server.lan_urls}, "\n".join(lines))
    if lan:
        import segno

        segno.make(server.lan_urls[0]).terminal(sys.stderr, compact=True)
        note("Whoever has that address, or can listen on this network, can work the plotter.")
    if server.settings_file != file:
        note(f"{file} stays as it is. Changes go to its copy, {server.settings_file}.")
    note("Ctrl-C ends the server.")
    if not no_browser:
        threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run()
