"""The word error rate."""

import jiwer
from metrics_segments import hypotheses, references

print(jiwer.wer(references, hypotheses))
