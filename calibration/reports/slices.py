"""The headline figures for each tag value, language and range of lengths."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from calibration.reports.outcomes import Outcome, figures, rate
from calibration.reports.schema import Slice
from calibration.stats.drift import compare_slices

MIN_LABELS = 5
MAX_TESTED = 500
MAX_SHOWN = 100
MANY_VALUES = 10
LENGTHS = ((1, 5), (6, 10), (11, 20), (21, 50), (51, 200), (201, None))


class _Key(NamedTuple):
    by: Literal["tag", "language", "length"]
    name: str
    value: str
    min_words: int | None = None
    max_words: int | None = None


def id_like_tags(outcomes: Sequence[Outcome]) -> list[str]:
    """Tags with so many values that the average one is used less than twice."""
    uses = Counter(name for outcome in outcomes for name in outcome.tags)
    pairs = {pair for outcome in outcomes for pair in outcome.tags.items()}
    values = Counter(name for name, _ in pairs)
    return sorted(name for name in uses if values[name] > max(MANY_VALUES, uses[name] / 2))


def slices(outcomes: Sequence[Outcome]) -> list[Slice]:
    """Those far worse than the rest, then the largest of the others; all of them worst first."""
    groups = _groups(outcomes)
    counts = {repr(key): _errors_and_answers(members) for key, members in groups.items()}
    errors, answers = _errors_and_answers(outcomes)
    tests = {test.name: test for test in compare_slices(counts, errors=errors, labels=answers)}
    worse = {name for name, test in tests.items() if test.far_worse}

    found = []
    for key in sorted(groups, key=lambda key: repr(key) not in worse)[:MAX_SHOWN]:
        own, test = figures(groups[key]), tests.get(repr(key))
        found.append(
            Slice(
                **dict(own),
                **key._asdict(),
                rest_error=rate(errors - own.error.count, answers - own.error.total),
                p_value=test.p_value if test else None,
                worse=repr(key) in worse,
            )
        )
    return sorted(found, key=lambda s: (not s.worse, -(s.error.value or 0), s.accuracy.value))


def slice_name(found: Slice) -> str:
    """On one line, whatever the tag holds."""
    name = f"{found.name} = {found.value}"
    return "".join(char if char.isprintable() else " " for char in name)


def _groups(outcomes: Sequence[Outcome]) -> dict[_Key, list[Outcome]]:
    """The largest slices, largest first. Verdicts play no part, so testing them is fair."""
    skipped = set(id_like_tags(outcomes))
    groups = defaultdict(list)
    for outcome in outcomes:
        for key in _keys(outcome, skipped):
            groups[key].append(outcome)
    sized = [key for key, members in groups.items() if MIN_LABELS <= len(members) < len(outcomes)]
    sized.sort(key=lambda key: (-len(groups[key]), key[:3]))
    return {key: groups[key] for key in sized[:MAX_TESTED]}


def _keys(outcome: Outcome, skipped: set[str]) -> Iterator[_Key]:
    for name, value in outcome.tags.items():
        if name not in skipped:
            yield _Key("tag", name, value)
    if outcome.language:
        yield _Key("language", "language", outcome.language)
    for least, most in LENGTHS:
        if least <= outcome.words <= (most or outcome.words):
            words = f"{least} to {most} words" if most else f"{least} words or more"
            yield _Key("length", "length", words, least, most)


def _errors_and_answers(outcomes: Sequence[Outcome]) -> tuple[int, int]:
    wrong = [not outcome.correct for outcome in outcomes if outcome.answered]
    return sum(wrong), len(wrong)
