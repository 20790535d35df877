"""The term-document matrix, and searching it."""
