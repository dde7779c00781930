"""Work out an arithmetic expression exactly, with a bound on the work."""

from collections import deque
from fractions import Fraction

from confessions.traces.tokens import Token, join_fractions

OPERATORS = frozenset("+-*/^")
MAX_TOKENS = 150
MAX_BRACKETS = 30
MAX_BITS = 1_024


class _UnreadableError(Exception):
    pass


def evaluate(tokens: list[Token]) -> Fraction | None:
    """The value, or None if the expression is malformed, undefined or too large."""
    if len(tokens) > MAX_TOKENS or sum(token.text == "(" for token in tokens) > MAX_BRACKETS:
        return None
    pending = deque(tokens)
    try:
        value = _sum(pending)
    except (_UnreadableError, ZeroDivisionError):
        return None
    return None if pending else value


def _sum(pending: deque[Token]) -> Fraction:
    value = _product(pending)
    while sign := _take(pending, "+", "-"):
        value = _bounded(value + _product(pending) if sign == "+" else value - _product(pending))
    return value


def _product(pending: deque[Token]) -> Fraction:
    value = _factor(pending)
    while (sign := _take(pending, "*", "/")) or (pending and _multiplies(pending[0])):
        value = _bounded(value / _factor(pending) if sign == "/" else value * _factor(pending))
    return value


def _multiplies(token: Token) -> bool:
    return token.text == "(" and not token.spaced  # 2(3 + 4)


def _factor(pending: deque[Token]) -> Fraction:
    if _take(pending, "-"):
        return -_factor(pending)
    signed = bool(pending) and pending[0].text.startswith("-")
    base = _atom(pending)
    if not _take(pending, "^"):
        return base
    exponent = _factor(pending)
    if exponent.denominator > 1 or abs(exponent) * _bits(base) > MAX_BITS:
        raise _UnreadableError
    return -((-base) ** exponent.numerator) if signed else base**exponent.numerator


def _atom(pending: deque[Token]) -> Fraction:
    if _take(pending, "("):
        value = _sum(pending)
        if not _take(pending, ")"):
            raise _UnreadableError
        return value
    if not pending:
        raise _UnreadableError
    token = pending.popleft()
    if len(pending) > 2 and pending[0].value is not None and pending[1].text == "/":
        token, *rest = join_fractions([token, *(pending.popleft() for _ in range(3))])  # 2 1/2
        if rest:
            raise _UnreadableError
    if token.amount is None:
        raise _UnreadableError
    return token.amount


def _take(pending: deque[Token], *signs: str) -> str | None:
    return pending.popleft().text if pending and pending[0].text in signs else None


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _bounded(value: Fraction) -> Fraction:
    if _bits(value) > MAX_BITS:
        raise _UnreadableError
    return value
