"""Facts about the boards, none of which needs one to be connected."""
