"""Treebanks: reading and writing annotated sentences, as columns, `word/TAG` lines or bracketed trees."""
