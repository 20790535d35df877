"""Blocks of text and tokens, and the tokenisers that turn one into the other."""
