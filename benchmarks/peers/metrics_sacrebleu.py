"""Corpus BLEU or chrF, as the first argument says."""

import sys

import sacrebleu
from metrics_segments import hypotheses, references

print(getattr(sacrebleu, f"corpus_{sys.argv[1]}")(hypotheses, [references]))
