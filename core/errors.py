"""The errors that users see. Each message names the value, the place and the remedy."""


class CorpusmillError(Exception):
    """A failure that is shown as one message, without a traceback."""

    exit_code = 1


class UsageError(CorpusmillError, ValueError):
    """A setting, or a combination of settings, that cannot work."""

    exit_code = 2


class InputError(CorpusmillError, ValueError):
    """An input file, model or artifact that cannot be read as asked."""

    exit_code = 3


class RunError(CorpusmillError):
    """The settings and inputs were good, but the run failed: a full disk, a dead worker."""
