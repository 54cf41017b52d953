"""The board as the host sees it: its description, its files and its serial link."""
