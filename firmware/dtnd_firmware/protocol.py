"""The serial link's vocabulary, which the host shares.

A request is `#dtnd SEQUENCE COMMAND [INTEGER ...]` and a carriage return. It is a Python comment,
so one that meets the REPL does nothing. The board only speaks when asked: one line, of `@dtnd`
and the REPLY_FIELDS.
"""

VERSION = 1
REQUEST = "#dtnd"
REPLY = "@dtnd"
REPLY_FIELDS = (
    "version",
    "sequence",
    "result",
    "state",
    "outcome",  # how the last job or move ended: a word of outcomes.py
    "homed",  # 0 while the steps below are only the last checkpoint's
    "left_steps",  # from home
    "right_steps",
    "tick",
    "ticks",
    "tick_us",
    "layer",
    "presses",  # of the button since the firmware started
    "underruns",
)

PATH_FILE = "draw.path"
LOG_FILE = "draw.log"
STATE_FILE = "draw.state"
CONFIG_FILE = "plotter.json"
CONFIG_VERSION = 1

# Commands. Those that start motion answer at once; `state` tells when they are over.
STATUS = "status"
DRAW = "draw"  # from the beginning, dropping any unfinished job
PAUSE = "pause"  # also halts a move
RESUME = "resume"
STOP = "stop"  # drop the job and return home; when not homed, only drop the job
MOVE = "move"  # LEFT RIGHT PERCENT: to these steps from home, pen up, at 1 to 300% of top speed
HOME = "home"  # this place is home
PEN = "pen"  # PULSE_US: ease the servo to this pulse
LISTEN = "listen"  # SECONDS: for this long (at most 120) count presses, but do not act on them

# Results.
OK = "ok"
BUSY = "busy"  # something is moving
NOT_HOMED = "not-homed"
NO_JOB = "no-job"  # nothing to pause or resume
BAD_REQUEST = "bad-request"
UNUSABLE = "unusable"  # the settings or the self-test failed: see `outcome`

# States.
READY = "ready"
STARTING = "starting"  # checking the path file
DRAWING = "drawing"
PAUSING = "pausing"
PAUSED = "paused"  # an unfinished job, and the board knows where the gondola is
STOPPING = "stopping"
MOVING = "moving"
INTERRUPTED = "interrupted"  # the gondola must be brought home
