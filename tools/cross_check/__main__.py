"""The work of `tools/cross-check`, which passes MicroPython's source tree."""

import sys
from functools import partial
from pathlib import Path

from cross_check import whole_port, xtensa
from cross_check.scenarios import SCENARIOS

TARGETS = {
    "Cortex-M33": partial(whole_port.replay, whole_port.CORTEX_M33),
    "RV32": partial(whole_port.replay, whole_port.RV32),
    "Xtensa": xtensa.replay,
}


def main(tree: Path) -> int:
    failures = 0
    for name, scenario in SCENARIOS.items():
        calls = scenario()
        kernels = ", ".join(sorted({call.kernel.__name__ for call in calls}))
        print(f"{name}: {len(calls)} calls of {kernels}")
        for target, replay in TARGETS.items():
            differences = replay(calls, tree) if calls else ["No kernel was called."]
            print(f"    {target}:", "\n        ".join(differences[:5]) or "identical")
            failures += bool(differences)
    print(f"cross-check: {len(TARGETS) * len(SCENARIOS) - failures} passed, {failures} failed")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
