"""Each paper's experiments, run again: `<paper>.reproduce(...)` returns a `Reproduction`."""
