"""Logs of two classes that give the probability of only one, as in `y_true,y_prob`."""

from collections.abc import Callable

from sprout_core.tables.cells import shown
from sprout_core.tables.header import fold
from sprout_core.tables.identity import parse_name
from sprout_core.tables.labels import bare_name, is_missing, listed, match_class, spelling
from sprout_core.tables.probabilities import probability_reader
from sprout_core.tables.table import Row, Table

PROBABILITY_NAMES = (
    *("y_prob", "y_proba", "y_score", "y_pred_prob", "y_pred_proba"),
    *("pred_prob", "pred_proba", "predicted_probability"),
)
VAGUE_NAMES = ("probability", "prob", "proba", "score")
"""These may hold anything, so they are tried only in a file that has no other reading."""

_PAIRS = (("0", "1"), ("-1", "1"), ("negative", "positive"), ("neg", "pos"))


def binary_reader(
    table: Table, column: str, *, label: str | None, positive: str | None, named: bool
) -> Callable[[Row], dict[str, float] | None]:
    """A reader for both classes' probabilities. `named` is whether the user chose `column`."""
    read = probability_reader(table, column)
    labels: dict[str, str] = {}
    lowest = 1.0
    for row in table:
        if (name := row.read(label, parse_name)) and not is_missing(name, classes_known=False):
            labels.setdefault(spelling(name), name)
        if len(labels) > 2 and labels.get("none") == "None":
            del labels["none"]
        if len(labels) > 2:
            raise row.error(
                f"{column} is one probability, but {label} has more than two classes: "
                f"{listed(labels.values())}. Add the predicted class, or p_<class> columns."
            )
        if (value := read(row)) is not None:
            lowest = min(lowest, value)
    if lowest >= 0.5 and not (named or positive):
        raise table.error(
            f"{column} is never under 0.5, so it may be the confidence in a predicted class that "
            "the file does not give. If it is the probability of one class, say which with "
            "--positive-class."
        )
    other, chosen = _classes(table, column, list(labels.values()), positive)
    table.notify(f"{column} was read as the probability of {shown(chosen)}, not {shown(other)}.")

    def both(row: Row) -> dict[str, float] | None:
        value = read(row)
        return None if value is None else {other: round(1 - value, 15), chosen: value}

    return both


def _classes(table: Table, column: str, labels: list[str], positive: str | None) -> tuple[str, str]:
    """The other class, and the one whose probability is given."""
    bare = {bare_name(name): name for name in labels}
    usual = next((pair for pair in _PAIRS if bare.keys() <= set(pair)), None)
    classes = [bare.get(name, name) for name in usual] if usual else labels
    if positive:
        chosen = match_class(positive, classes)
        if chosen is None or len(classes) < 2:
            raise table.error(
                f"The positive class {shown(positive)} must be one of two classes, and the labels "
                f"are {listed(labels) or 'missing'}."
            )
    else:
        in_name = [name for name in classes if f"_{bare_name(name)}_" in f"_{fold(column)}_"]
        chosen = max(in_name, key=len, default=classes[1] if usual else None)
        if chosen is None or len(classes) < 2:
            raise table.error(
                f"{column} could be the probability of any class. The labels are "
                f"{listed(labels)}: name one of two with --positive-class."
            )
    return classes[classes[0] == chosen], chosen
