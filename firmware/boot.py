# mpremote ends main.py and does not restart it, but this runs again at its soft reset.
from dtnd_firmware import wake

wake.arm()
