"""Reading and writing the owner's files: bytes, text, tables and figures."""
