"""The serial link's vocabulary, which the host shares.

A request is `#dtnd SEQUENCE COMMAND [INTEGER ...]` and a carriage return. It is a Python comment,
so one that meets the REPL does nothing. The board only speaks when asked: one line, of `@dtnd`
and the REPLY_FIELDS.
"""

VERSION = 2
REQUEST = "#dtnd"
REPLY = "@dtnd"
REPLY_FIELDS = (
    "version",
    "sequence",
    "result",
    "state",
    "outcome",  # how the last job or move ended: a word of outcomes.py
    "homed",  # 0 while the place is unknown, so that the steps below mean nothing
    "left_steps",  # from home
    "right_steps",
    "tick",
    "ticks",
    "tick_us",
    "layer",  # at a pen change, the next
    "presses",  # of the button since the firmware started
    "underruns",
    "path_crc",  # of the job that is under way, paused or last finished, or 0
    "supply",  # 0 while the motors' supply is sensed to be off
    "switches",  # 0: none, 1: wired, 2: wired and learnt
    "lost_left",  # the board's count less the true one, at the last touch of the switches
    "lost_right",
)

PATH_FILE = "draw.path"
LOG_FILE = "draw.log"
STATE_FILE = "draw.state"
USED_FILE = ".has-state"  # empty. It tells a board that lost its STATE_FILE from a new one
CONFIG_FILE = "plotter.json"
CONFIG_VERSION = 1
WIFI_FILE = "wifi.json"  # it holds secrets, so no request can read or write it
WIFI_VERSION = 1
STAGED_SUFFIX = ".new"
MOST_DATA_BYTES = 16384

# Commands. Those that start motion answer at once; `state` tells when they are over.
STATUS = "status"
DRAW = "draw"  # [MS [PPM]]: from this time plus share, dropping any unfinished job
PAUSE = "pause"  # halts any motion
RESUME = "resume"  # [MS [PPM]]: from so far back, but not past a pen change; also once finished
STOP = "stop"  # drop the job and return home; when not homed, only drop the job
VIA = "via"  # INDEX LEFT RIGHT: a waypoint for the next move. It is the last until another comes
MOVE = "move"  # LEFT RIGHT PERCENT [FLAGS [VIAS]]: through so many waypoints to these steps
REEL = "reel"  # SIDE STEPS [FLAGS]: let one cord out slowly, even while the place is unknown
HOLD = "hold"  # keep a HELD move going
HOME = "home"  # this place is home
LOSE_PLACE = "lose-place"  # steps were lost, so the place is unknown. Any job is kept
FIND_HOME = "find-home"  # [THEN_RESUME]: by the switches
LEARN_SWITCHES = "learn-switches"  # from a known place
PEN = "pen"  # PULSE_US: ease the servo to this pulse
PEN_UP = "pen-up"
PEN_DOWN = "pen-down"
LISTEN = "listen"  # SECONDS: for this long count presses at rest, but do not act on them
FILE = "file"  # VERB ...: see transfer.py
REPORT = "report"  # TOPIC: answers with a JSON object in place of the status

# The topics of a report. All but the radio's need the board at rest.
RADIO, SYSTEM, TIMING, FLASH = "radio", "system", "timing", "flash"

# The flags of a move.
ANYWHERE = 1  # even outside the safe area
HELD = 2  # it brakes unless HOLD comes at least every HOLD_MS
TRIAL = 4  # a test of speed: it comes back slowly, and from its start the place is unknown
HOLD_MS = 600
MOST_VIAS = 128

_STEPS = (-1 << 23, 1 << 23)
_AMOUNT = ((0, (1 << 30) - 1), (0, 1_000_000))
# How many arguments each command needs, and the bounds of all that it takes. The rest are 0.
ARGUMENTS: "dict[str, tuple[int, tuple[tuple[int, int], ...]]]" = {
    DRAW: (0, _AMOUNT),
    PAUSE: (0, ()),
    RESUME: (0, _AMOUNT),
    STOP: (0, ()),
    VIA: (3, ((0, MOST_VIAS - 1), _STEPS, _STEPS)),
    MOVE: (3, (_STEPS, _STEPS, (1, 300), (0, ANYWHERE | HELD | TRIAL), (0, MOST_VIAS))),
    REEL: (2, ((0, 1), _STEPS, (0, ANYWHERE | HELD))),
    HOLD: (0, ()),
    HOME: (0, ()),
    LOSE_PLACE: (0, ()),
    FIND_HOME: (0, ((0, 1),)),
    LEARN_SWITCHES: (0, ()),
    PEN: (1, ((500, 2500),)),
    PEN_UP: (0, ()),
    PEN_DOWN: (0, ()),
    LISTEN: (1, ((0, 120),)),
}

# Results.
OK = "ok"
BUSY = "busy"  # something is moving
NOT_HOMED = "not-homed"
NO_JOB = "no-job"  # nothing to pause or resume
BAD_REQUEST = "bad-request"
UNUSABLE = "unusable"  # the settings or the self-test failed: see `outcome`
OUTSIDE_AREA = "outside-area"
NO_SUPPLY = "no-supply"
NO_SWITCHES = "no-switches"
NOT_LEARNT = "not-learnt"
HAS_JOB = "has-job"  # the new files would strand an unfinished job
AWAY = "away"  # the new settings count steps differently, and the gondola is not at home

# States.
READY = "ready"
STARTING = "starting"  # checking the path file
DRAWING = "drawing"
PAUSING = "pausing"
PAUSED = "paused"  # an unfinished job, and the board knows where the gondola is
STOPPING = "stopping"
MOVING = "moving"
HOMING = "homing"
INTERRUPTED = "interrupted"  # the place is unknown
BUSY_STATES = (STARTING, DRAWING, PAUSING, STOPPING, MOVING, HOMING)
