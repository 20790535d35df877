"""Constituency parsing: grammars, exact Viterbi CKY, head finding and bracket scoring."""
