"""Somebody at the page."""

import os
import sys
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.page_rig import PATIENCE_S, SIZES

# `dtnd` on a computer whose "home network" is a second loopback address.
_ON_A_LAN = """import dtnd.serve.server as server, dtnd.cli.main as cli
server.lan_addresses = lambda: ["127.0.0.2"]
cli.main()"""
DTND_ON_A_LAN = (sys.executable, "-c", _ON_A_LAN)


class Owner:
    """They find the controls by the names that a screen reader says."""

    def __init__(self, browser, size, url):
        self.size, self.faults = size, []
        self.context = browser.new_context(**SIZES[size])
        self.page = page = self.context.new_page()
        page.set_default_timeout(PATIENCE_S * 1000)
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("console", self._hear)
        page.goto(url)

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        if kind:
            self.look("failure")
        self.context.close()
        assert self.faults == []

    def _hear(self, message):
        is_refusal = "Failed to load resource" in message.text or "WebSocket" in message.text
        if message.type == "error" and not is_refusal:
            self.faults.append(message.text)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, name):
        return self.page.get_by_label(name, exact=True)

    def press(self, name):
        self.button(name).last.click()

    def go(self, name):
        self.page.locator(".tabs a, .step-head", has_text=name).first.click()

    def choose(self, name):
        self.page.get_by_role("radio", name=name, exact=True).click()

    def type(self, name, text):
        self.field(name).first.fill(str(text))
        self.field(name).first.press("Enter")

    def add(self, file):
        with self.page.expect_file_chooser() as chooser:
            self.press("Add a file")
        chooser.value.set_files(file)

    def sees(self, text):
        self.expects(self.page.get_by_text(text).first).to_be_visible()

    def expects(self, locator):
        expect.set_options(timeout=PATIENCE_S * 1000)
        return expect(locator)

    def waits_for_the_plan(self):
        self.page.locator(".total").wait_for()
        self.page.locator(".inks canvas[data-ink]:last-child:not(.hidden)").wait_for()

    def look(self, name):
        """Check that nothing sticks out sideways. With DTND_SHOTS=FOLDER, also keep pictures."""
        if folder := os.environ.get("DTND_SHOTS"):
            for theme in ("dark", "light"):
                self.page.emulate_media(color_scheme=theme)
                self.page.wait_for_timeout(350)
                self.page.screenshot(path=Path(folder, f"{self.size}-{theme}-{name}.png"))
        too_wide = """[...document.querySelectorAll("html, .panel-body, dialog")]
            .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.className)"""
        assert self.page.evaluate(too_wide) == []
