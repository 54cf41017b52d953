"""The firmware on MicroPython's Unix port, with its files in the present folder.

Each line on standard input is Python, and is answered with its value. The motors' time passes only
while the firmware waits, so this shows what the steps are, and not when they come.
"""

import json
import os
import select
import sys
from array import array
from binascii import crc32

import network
import utime

from dtnd_firmware import wifi
from dtnd_firmware.app import App

SPEED = 10
HALF_STEPS = (1, 3, 2, 6, 4, 12, 8, 9)


class Motors:
    block_us, max_ring_words, rides_flash_writes = 128_000, 16384, True
    spare_bytes = float("inf")

    def __init__(self):
        self.channels = []
        self.phases, self.steps, self.crcs = [0, 0], [0, 0], [0, 0]
        self.stop()

    def fits(self, motor_words, other_bytes):
        return True

    def make_rings(self, motor_words, pen_words):
        return [array("H", bytes(2 * words)) for words in (motor_words, motor_words, pen_words)]

    def start(self, channels):
        self.channels, self.ended = channels, [False] * 3

    def wait_ms(self, duration_ms):
        utime.sleep_us(10_000 // SPEED)
        self.unreported_us += 10_000
        for index, channel in enumerate(self.channels):
            self.credit_us[index] += 10_000
            while word := channel.ring[self.tails[index]]:
                wait_us = (word % 4096 + channel.overhead) * channel.unit_us
                if wait_us > self.credit_us[index]:
                    break
                self.credit_us[index] -= wait_us
                self.tails[index] = (self.tails[index] + 1) % channel.words
                if index < 2 and word >> 12:
                    self.turn(index, HALF_STEPS.index(word >> 12))
            self.ended[index] = not word

    def turn(self, side, phase):
        if phase != self.phases[side]:
            self.steps[side] += (phase - self.phases[side] + 4) % 8 - 4
            self.phases[side], self.crcs[side] = phase, crc32(bytes([phase]), self.crcs[side])

    def played_us(self):
        played_us, self.unreported_us = self.unreported_us, 0
        return played_us

    def tail(self, channel):
        return self.tails[channel]

    def is_done(self):
        return all(self.ended)

    def stop(self):
        self.channels, self.unreported_us = [], 0
        self.tails, self.credit_us, self.ended = [0] * 3, [0] * 3, [True] * 3

    def poll(self):
        pass

    release = poll


class Board:
    poll_ms, identity = 4, "Raspberry Pi Pico W with RP2040"
    skipped_ms = 0
    button_down = False

    def __init__(self):
        self.readable = select.poll()
        self.readable.register(sys.stdin, select.POLLIN)

    def attach(self, config):
        return motors

    def open(self, name, mode):
        return open(name, mode)

    def remove(self, name):
        os.remove(name)

    def rename(self, name, new_name):
        os.rename(name, new_name)

    def free_bytes(self):
        return 800_000

    def now_ms(self):
        return (utime.ticks_ms() + self.skipped_ms) % 2**30

    def sleep_ms(self, duration_ms):
        utime.sleep_ms(duration_ms)

    def read_byte(self):
        for _ in self.readable.ipoll(0):
            print(json.dumps(eval(sys.stdin.readline() or "sys.exit()")))
        return -1

    def is_button_down(self):
        return self.button_down

    def has_button_fallen(self):
        return False

    def has_supply(self):
        return True

    def set_led(self, on):
        pass


class Clock:
    """The board's, so that a test can skip ahead."""

    def ticks_ms(self):
        return board.now_ms()


def counted_answer(*request):
    """The network code hides every exception, so that a drawing goes on. Tests must see them."""
    try:
        answer(*request)
    except Exception as error:
        errors.append(repr(error))
        raise


motors, board, errors = Motors(), Board(), []
wifi.ADDRESS, wifi.utime = ("127.0.0.1", int(sys.argv[1])), Clock()
answer, wifi.Wifi._answer = wifi.Wifi._answer, counted_answer
app = App(board)
app.link.wifi = wifi.Wifi()
assert network.joins
app.run()
