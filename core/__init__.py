"""Text, algorithms, artifact schemas and loaded models. Nothing here imports Beam."""
