"""`report`: one self-contained HTML page for any artifacts."""
