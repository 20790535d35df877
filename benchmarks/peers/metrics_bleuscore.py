"""Corpus BLEU."""

import bleuscore
from metrics_segments import hypotheses, references

print(bleuscore.compute([[text] for text in references], hypotheses, 4, False, "closest"))
