"""One job per command."""
