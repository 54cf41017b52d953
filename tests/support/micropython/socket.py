"""Stands in for UDP on the emulated Pico, which has no network. It hears FLOOD over and over."""

import io

AF_INET = SOCK_DGRAM = SOL_SOCKET = SO_REUSEADDR = 0

FLOOD = []
counts = {"heard": 0, "answered": 0}


def getaddrinfo(host, port):
    return [(None,)]


class socket(io.IOBase):
    def __init__(self, *options):
        pass

    setsockopt = setblocking = bind = close = __init__

    def ioctl(self, request, events):
        return events if FLOOD else 0

    def recvfrom(self, size):
        counts["heard"] += 1
        datagram = FLOOD[counts["heard"] % len(FLOOD)]
        return bytes(memoryview(datagram)[:size]), None

    def sendto(self, datagram, address):
        counts["answered"] += 1
