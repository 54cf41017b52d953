"""From ruler readings to the true geometry, and a virtual machine to try it on."""
