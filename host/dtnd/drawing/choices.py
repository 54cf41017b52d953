"""The readers' options, apart from NumPy so that `--help` can list them."""

# What lowers the pen in a G-code file. `-low` and `-high` also say which value draws.
_SIGNALS = ("z", "servo", "power", "switch", "code")
_WITH_SIDES = (signal + side for signal in _SIGNALS for side in ("", "-low", "-high"))
PEN_CONVENTIONS = (*_WITH_SIDES, "m3", "m5", "extruder", "g0")
LAYER_MODES = ("auto", "layer", "colour")
# Single-stroke lettering, and Hershey's name for each.
FONTS = {
    "sans": "futural",
    "sans-bold": "futuram",
    "serif": "timesr",
    "serif-bold": "timesrb",
    "italic": "timesi",
    "script": "scripts",
    "script-bold": "scriptc",
    "gothic": "gothiceng",
}
