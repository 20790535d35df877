"""Byte-pair encoding: pre-tokens, the merge learner, encoding, and the formats of other tools."""
