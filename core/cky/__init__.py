"""Constituency parsing: grammars, exact Viterbi CKY, head finding and bracket scoring."""

MAX_LENGTH = 100
"""By default, longer sentences are not parsed."""
