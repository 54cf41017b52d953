"""The local page: a second front end on the calls that the commands make."""
