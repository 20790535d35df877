"""How files become documents and sentences."""

from corpusmill.core.settings import Settings


class Reading(Settings):
    """Each line of a UTF-8 file is a document of one sentence."""
