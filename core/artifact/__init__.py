"""Artifacts: a folder of Parquet tables under a manifest. Writing, committing and opening them."""
