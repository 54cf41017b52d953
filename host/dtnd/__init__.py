"""Plan drawings for a two-cable wall plotter, run its board and read its logs."""
