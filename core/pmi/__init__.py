"""The term-term matrix: co-occurrence counts and pointwise mutual information."""
