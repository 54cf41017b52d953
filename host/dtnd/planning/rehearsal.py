"""Run beside a first plan, this compiles the kernels that the plan will need last."""

import gc

from dtnd.native.loader import compile_in_reverse
from dtnd.planning.motion import plan_route
from dtnd.planning.route import Route
from dtnd.settings import Settings

if __name__ == "__main__":
    gc.disable()
    corner = Route.from_strokes([[(0, 0), (1, 0), (1, 1)]])
    compile_in_reverse(lambda: plan_route(corner, Settings(), {}))
