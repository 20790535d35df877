"""Two-word phrases, ranked by how strongly their words attract each other."""
