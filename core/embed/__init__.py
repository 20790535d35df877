"""Words as vectors: truncated SVD, cosine queries and their evaluation."""
