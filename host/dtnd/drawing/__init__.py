"""Readers: from the files that owners have to a `Drawing`."""
