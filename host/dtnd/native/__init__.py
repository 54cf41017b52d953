"""Inner loops as machine code."""
