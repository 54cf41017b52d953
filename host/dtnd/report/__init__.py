"""Pictures and tables of paths and logs."""
