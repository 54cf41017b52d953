"""The readers' options, apart from NumPy so that `--help` can list them."""

# What lowers the pen in a G-code file. `-low` and `-high` also say which value draws.
PEN_CONVENTIONS = (
    "z",
    "z-low",
    "z-high",
    "servo",
    "servo-low",
    "servo-high",
    "m3",
    "m5",
    "power",
    "power-low",
    "power-high",
    "switch",
    "switch-low",
    "switch-high",
    "extruder",
    "g0",
)
LAYER_MODES = ("auto", "layer", "colour")
