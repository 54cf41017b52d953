"""The state that every open page shows. The server alone holds it, so a reload loses nothing."""

import asyncio
from collections.abc import AsyncGenerator

import msgspec


class Hub:
    """Named sections of JSON. Use it from the event loop only."""

    def __init__(self) -> None:
        self.version = 0  # counts the changes
        self._sections: dict[str, bytes] = {}
        self._listeners: set[asyncio.Event] = set()

    def publish(self, name: str, value: object) -> None:
        encoded = msgspec.json.encode(value)
        if encoded != self._sections.get(name):
            self._sections[name] = encoded
            self.version += 1
            for listener in self._listeners:
                listener.set()

    async def changes(self) -> AsyncGenerator[str, None]:
        """Everything at first, then what has changed. A slow reader skips to the latest."""
        sent: dict[str, bytes] = {}
        self._listeners.add(changed := asyncio.Event())
        try:
            while True:
                changed.clear()
                fresh = {
                    name: msgspec.Raw(value)
                    for name, value in self._sections.items()
                    if value != sent.get(name)
                }
                sent = dict(self._sections)
                yield msgspec.json.encode({**fresh, "version": self.version}).decode()
                await changed.wait()
        finally:
            self._listeners.discard(changed)
