"""Corpus-level metrics: additive statistics per segment, their sum, and a formula."""
