"""Logs that give a predicted class with one confidence, and perhaps the true class.

Only the whole file shows whether the two columns name their classes alike, and what the
confidence is a confidence in.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from sprout_core.tables.cells import parse_boolean, shown
from sprout_core.tables.identity import parse_name
from sprout_core.tables.labels import (
    bare_name,
    is_missing,
    listed,
    notify_matched,
    notify_missing,
    spelling,
)
from sprout_core.tables.probabilities import probability_reader
from sprout_core.tables.table import Row, Table
from sprout_core.text.wording import counted

LABEL_NAMES = ("label", "true_label", "y_true")
PREDICTION_NAMES = ("pred_label", "predicted", "predicted_label", "prediction", "pred", "y_pred")

_STRAY_SHARE = 0.2  # Of the rows. A class this common and in one column only is no accident.
_SLIP_SHARE = 0.01
_ENOUGH_ROWS = 3


class Outcome(NamedTuple):
    confidence: float | None
    label: str | None
    prediction: str | None
    """Spelled as in the labels."""
    correct: bool | None


@dataclass(slots=True)
class _Confidences:
    """Those of one predicted class."""

    name: str
    count: int = 0
    under_half: int = 0
    lowest: float = 1.0
    highest: float = 0.0

    def add(self, value: float) -> None:
        self.count += 1
        self.under_half += value < 0.5
        self.lowest, self.highest = min(self.lowest, value), max(self.highest, value)


class OutcomeReader:
    def __init__(
        self,
        table: Table,
        *,
        confidence: str,
        label: str | None,
        prediction: str | None,
        correct: str | None,
    ) -> None:
        self._table, self._confidence = table, probability_reader(table, confidence)
        self._label, self._prediction, self._correct = label, prediction, correct
        self._missing: set[str] = set()
        self._as_label: dict[str, str] = {}
        self._comparable = True
        self._inverted: str | None = None
        if prediction:
            labels, guesses, by_class = self._survey()
            self._find_missing(labels, guesses, by_class)
            if labels and guesses:
                self._match(labels, guesses)
            spellings = Counter[str]()
            for name, count in labels.items():
                spellings[spelling(name)] += count
            predicted = Counter({name: found.count for name, found in by_class.items()})
            if _has_two_classes(spellings) and _has_two_classes(predicted):
                classes = [by_class[name] for name, _ in predicted.most_common(2)]
                self._find_inverted(confidence, classes, bool(labels))

    def read(self, row: Row) -> Outcome:
        confidence, correct = self._confidence(row), row.read(self._correct, parse_boolean)
        label, guess = (
            None if (name := row.read(column, parse_name)) in self._missing else name
            for column in (self._label, self._prediction)
        )
        if guess and confidence is not None and spelling(guess) == self._inverted:
            confidence = round(1 - confidence, 15)
        guess = guess and self._as_label.get(guess, guess)
        if correct is None and label and guess and self._comparable:
            correct = spelling(label) == spelling(guess)
        return Outcome(confidence, label, guess, correct)

    def _survey(self) -> tuple[Counter[str], Counter[str], dict[str, _Confidences]]:
        labels, guesses = Counter[str](), Counter[str]()
        by_class: dict[str, _Confidences] = {}
        for row in self._table:
            if label := row.read(self._label, parse_name):
                labels[label] += 1
            if guess := row.read(self._prediction, parse_name):
                guesses[guess] += 1
                if (value := self._confidence(row)) is not None:
                    by_class.setdefault(spelling(guess), _Confidences(guess)).add(value)
        return labels, guesses, by_class

    def _find_missing(
        self, labels: Counter[str], guesses: Counter[str], by_class: dict[str, _Confidences]
    ) -> None:
        """NA is a class, such as North America, only if the model predicts it."""
        for name in filter(is_missing, sorted(labels.keys() | guesses.keys())):
            if spelling(name) not in by_class:
                self._missing.add(name)
                guesses.pop(name, None)
                if labels.pop(name, None):
                    notify_missing(self._table, self._label or "", name)
            elif name in labels and name != "None":
                self._table.notify(
                    f"{shown(name)} was read as a class, since {self._prediction} has it too."
                )

    def _match(self, labels: Counter[str], guesses: Counter[str]) -> None:
        known = {spelling(name): name for name in labels}
        by_bare_name = defaultdict(list)
        for name in known.values():
            by_bare_name[bare_name(name)].append(name)
        for name in guesses:
            if spelling(name) not in known and len(same := by_bare_name[bare_name(name)]) == 1:
                self._as_label[name] = same[0]
        guessed = {name: spelling(self._as_label.get(name, name)) for name in guesses}
        shared = known.keys() & guessed.values()
        strays = (
            Counter({name: n for name, n in labels.items() if spelling(name) not in shared}),
            Counter({name: n for name, n in guesses.items() if guessed[name] not in shared}),
        )
        common = all(
            max(found.values(), default=0) >= max(_ENOUGH_ROWS, _STRAY_SHARE * column.total())
            for found, column in zip(strays, (labels, guesses), strict=True)
        )
        apart = (
            f"{self._label} has {listed(strays[0])}, where {self._prediction} has "
            f"{listed(strays[1])}."
        )
        # LABEL_0 and LABEL_1 beside 1 and 2 would match the wrong pair.
        if not shared or common or (self._as_label and all(strays)):
            self._comparable, self._as_label = False, {}
            if not self._correct:
                raise self._table.error(
                    f"The two columns {'differ in their classes' if shared else 'share no class'}: "
                    f"{apart} Spell the classes alike, or add a column named correct."
                )
        elif all(strays) and not self._correct:
            self._table.notify(f"Some classes are in one column only, and count as wrong: {apart}")
        for name, match in self._as_label.items():
            notify_matched(self._table, self._prediction or "", name, match)

    def _find_inverted(self, column: str, classes: list[_Confidences], labelled: bool) -> None:
        """The likelier of two classes has at least half, so less is the other's probability."""
        if len(classes) < 2 and not (labelled and classes):
            return
        low, *others = sorted(classes, key=lambda found: -found.under_half / found.count)
        if not others:
            inverted = low.under_half == low.count and bare_name(low.name) in ("0", "-1")
        elif low.highest <= others[0].lowest:  # The model's threshold need not be a half.
            inverted = low.under_half > 0
        else:
            inverted = low.under_half == low.count and others[0].under_half < others[0].count / 2
        if inverted and low.count >= _ENOUGH_ROWS:
            self._inverted = spelling(low.name)
            other = shown(others[0].name) if others else "the other class"
            self._table.notify(
                f"{column} is low wherever {self._prediction} is {shown(low.name)}, so it was read "
                f"as the probability of {other}. In those rows the confidence is 1 minus it."
            )
        elif others and (count := low.under_half + others[0].under_half):
            self._table.notify(
                f"{column} is under 0.5 in {counted(count, 'row')}, though there are two classes. "
                "It was read as the confidence in the predicted class. If it is the probability "
                "of one class, name it with --probability-column."
            )


def _has_two_classes(counts: Counter[str]) -> bool:
    """Or fewer. A rare slip in a name makes no third class."""
    return sum(count for _, count in counts.most_common()[2:]) <= _SLIP_SHARE * counts.total()
