"""How long to wait before trying again."""

from datetime import timedelta

LONGEST_WAIT = timedelta(hours=4)


def back_off(attempts: int, *, first: timedelta) -> timedelta:
    """`first` after one attempt, and twice as long after each further one, up to a limit."""
    return min(first * (1 << min(attempts - 1, 16)), LONGEST_WAIT)
