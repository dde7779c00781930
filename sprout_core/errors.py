"""Failures that are the caller's or the operator's to fix, as opposed to bugs."""


class InputError(ValueError):
    """Bad input. The message names the cause and, where there is one, the file and the row."""


class LimitError(InputError):
    """Input past one of the limits. The message names the limit's setting."""


class UnavailableError(RuntimeError):
    """Something Sprout needs is missing, such as a model. The message says what to do."""


class BusyError(UnavailableError):
    """The server has too much to do. Nothing was stored, and the request may be repeated."""

    retry_seconds = 2
