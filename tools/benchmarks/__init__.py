"""One module for each area, with `run(options) -> Iterator[Row]`. `tools/bench` finds them."""
