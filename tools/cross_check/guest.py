"""Runs in MicroPython under qemu. Files, orders and buffers are spans of RAM: (address, size)."""

import io
import json
import struct
import sys

import vfs
from uctypes import bytearray_at


class RamFiles:
    """As much of a filesystem as `import` needs."""

    def __init__(self, spans):
        self.spans = spans

    def mount(self, read_only, make):
        pass

    def stat(self, path):
        if path in self.spans:
            return (0x8000,) + (0,) * 9
        if any(name.startswith(path + "/") for name in self.spans):
            return (0x4000,) + (0,) * 9
        raise OSError(2)

    def open(self, path, mode):
        return io.BytesIO(bytearray_at(*self.spans[path]))


def replay(files, orders):
    vfs.mount(RamFiles(files), "/ram")
    sys.path.insert(0, "/ram")
    for span in json.loads(bytearray_at(*orders)):
        module, name, result_address, arguments = json.loads(bytearray_at(*span))
        __import__(module)
        values = [each if isinstance(each, int) else bytearray_at(*each) for each in arguments]
        result = getattr(sys.modules[module], name)(*values)
        struct.pack_into("<i", bytearray_at(result_address, 4), 0, result)
