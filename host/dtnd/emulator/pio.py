"""Runs a PIO block of rp2040py from clock alarms, exact to the cycle.

Left alone, rp2040py steps the PIO once for each CPU instruction, and so only once for a whole
sleep. Here the CPU's loop never sees the block, and an alarm wakes it for each instruction that
does something. Delay loops are counted off by arithmetic.
"""

import math
from typing import Any

CYCLE_NS = 8  # 125 MHz
_FRACTION = 256  # rp2040py keeps PIO time in 1/256 cycle, as the clock divider does
_JUMP_MASK = 0xE0FF  # an instruction without its delay and side-set
_COUNTER_OF_JUMP = {0x40: "x", 0x80: "y"}  # jmp x--, jmp y--


class PacedPio:
    """Stands on the bus in the block's place, so that every access finds it up to date."""

    def __init__(self, pio: Any, clock: Any) -> None:
        self._pio = pio
        self._clock = clock
        self._alarm = clock.create_alarm(self._run_due)
        # (machine, counter's name, time of one pass) for each machine that is in a delay loop
        self._loops: list[tuple[Any, str, int]] = []

    def read_uint32(self, offset: int) -> int:
        self.catch_up()
        value: int = self._pio.read_uint32(offset)
        self.plan()  # reading a FIFO can end a stall
        return value

    def write_uint32_atomic(self, offset: int, value: int, atomic_type: int) -> None:
        self.catch_up()
        self._pio.write_uint32_atomic(offset, value, atomic_type)
        self._pio.check_changed_pins()
        self.plan()

    def catch_up(self) -> None:
        """Bring the block's time, and the counters of its delay loops, to the present."""
        now = self._pio.cycle_fp = int(self._clock.nanos // CYCLE_NS) * _FRACTION
        for machine, counter, period in self._loops:
            left = getattr(machine, counter)
            passes = min(left, (now - machine.next_due_fp) // period + 1)
            if passes > 0:
                setattr(machine, counter, left - passes)
                machine.next_due_fp += passes * period

    def plan(self) -> None:
        """Set the alarm for the next instruction that is more than a pass of a delay loop."""
        soonest = math.inf
        self._loops.clear()
        for machine in self._pio.machines:
            if not machine.enabled or machine.waiting:
                continue
            due = machine.next_due_fp
            opcode = self._pio.instructions[machine.pc]
            counter = _COUNTER_OF_JUMP.get((opcode & _JUMP_MASK) ^ machine.pc)
            if counter and not self._moves_pins(machine, opcode):
                period = (1 + (opcode >> 8 & 31 >> machine.sideset_count)) * machine.div_fp
                self._loops.append((machine, counter, period))
                due += getattr(machine, counter) * period
            if due < soonest:
                soonest = due
        if soonest == math.inf:
            self._alarm.cancel()
        else:
            self._alarm.schedule(max(0, -(-soonest // _FRACTION) * CYCLE_NS - self._clock.nanos))

    def reset(self) -> None:
        """Forget the plan, after a reset of the chip."""
        self._loops.clear()
        self._alarm.cancel()

    def _moves_pins(self, machine: Any, opcode: int) -> bool:
        """Whether the instruction's side-set differs from what its pins already show."""
        count = machine.sideset_count
        if not count:
            return False
        optional, directions = machine.exec_ctrl >> 30 & 1, machine.exec_ctrl >> 29 & 1
        if optional and not opcode & 0x1000:
            return False
        shown = self._pio.pin_directions if directions else self._pio.pin_values
        differing = (opcode >> 13 - count) ^ (shown >> machine.sideset_base)
        return bool(differing & (1 << count - optional) - 1)

    def _run_due(self) -> None:
        self.catch_up()
        self._pio.recompute_due()
        self._pio.advance(0)
        self.plan()
