"""Failures of the database or the disk, which pass, and are no fault of the work in hand."""

import errno

from django.db import InterfaceError, InternalError, OperationalError

NO_ROOM = {errno.ENOSPC, errno.EDQUOT}
_READ_ONLY = "25006"  # As a standby is, and as hosted PostgreSQL becomes when its disk is full.


def outage(error: BaseException | None) -> str | None:
    """What is wrong, in words for a caller, if `error` is such a failure."""
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        return "The server's disk is full."
    if isinstance(error, InternalError) and getattr(error.__cause__, "sqlstate", "") == _READ_ONLY:
        return "The database takes no writes."
    if isinstance(error, OperationalError | InterfaceError):
        return "The database is unavailable."
    return None
