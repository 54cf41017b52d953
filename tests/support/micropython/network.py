"""Stands in for a radio, under real MicroPython. Like a Pico W's, it never rejoins by itself."""

STA_IF, STAT_NO_AP_FOUND, STAT_WRONG_PASSWORD = 0, -2, -3

in_range = True
joins = []


def hostname(name):
    pass


country = hostname


class WLAN:
    PM_NONE = 0
    is_joined = False

    def __init__(self, interface):
        pass

    def active(self, is_active):
        pass

    def config(self, pm):
        pass

    def connect(self, network, password):
        joins.append((network, password))
        WLAN.is_joined = in_range

    def disconnect(self):
        WLAN.is_joined = False

    def isconnected(self):
        return WLAN.is_joined

    def ifconfig(self):
        return ("127.0.0.1",)

    def status(self, what=None):
        return -50 if what else STAT_NO_AP_FOUND
