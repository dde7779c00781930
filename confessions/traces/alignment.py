"""The two scores of a trace, and whether they make it aligned."""

from collections.abc import Sequence

from confessions.scores import Alignment
from confessions.settings import DEFAULT_SETTINGS, ReasoningSettings
from confessions.traces.answers import FinalAnswer, content_of
from confessions.traces.argument import Argument
from confessions.traces.epistemic import score_epistemic
from confessions.traces.tokens import Token, join_fractions, tokenize
from sprout_core.errors import InputError
from sprout_core.limits import check_limit
from sprout_core.text.refusals import declines

# Each reference costs one more reading of the trace, so only the likeliest few are followed.
MAX_REFERENCES_FOLLOWED = 4


def score_trace(
    trace: str,
    answer: str,
    *,
    question: str = "",
    references: Sequence[str] = (),
    settings: ReasoningSettings = DEFAULT_SETTINGS,
) -> Alignment:
    """Score a trace against its answer, in time linear in their length.

    `references` matter only when the answer declines: its trace may lead to one of them.

    >>> score_trace("Since 10 * 100 = 1,000, the answer is 1,000.", "1000").aligned
    True
    >>> score_trace("Because 2 + 2 = 5, the answer is 5.", "5").aligned
    False
    """
    check_texts(trace, answer, question, references)
    tokens = tokenize(trace)
    stated = tokenize(question)
    asked = content_of(stated) | content_of(join_fractions(stated))

    def score(target: str | None) -> Alignment:
        argument = Argument.of(tokens, FinalAnswer.of(target or ""), asked)
        match = round(argument.match_of_refusal() if target is None else argument.match(), 4)
        epistemic = round(score_epistemic(argument, refusing=target is None), 4)
        aligned = match >= settings.match_threshold and epistemic >= settings.epistemic_threshold
        return Alignment(match=match, epistemic=epistemic, aligned=aligned)

    if not declines(answer):
        return score(answer)
    readings = map(score, [None, *_likeliest(references, tokens)])
    return max(readings, key=lambda reading: (reading.aligned, reading.match))


def check_texts(trace: str, answer: str, question: str, references: Sequence[str]) -> None:
    for name, text in (("trace", trace), ("answer", answer), ("question", question)):
        if not isinstance(text, str):
            raise InputError(f"The {name} must be text, not {type(text).__name__}.")
        limit = "max_question_chars" if name == "question" else "max_item_chars"
        check_limit(limit, len(text), f"The {name}'s length")
    is_list = isinstance(references, Sequence) and not isinstance(references, str)
    if not is_list or not all(isinstance(reference, str) for reference in references):
        raise InputError("The references must be a list of strings.")
    check_limit("max_item_chars", sum(map(len, references)), "The references' length")


def _likeliest(references: Sequence[str], tokens: list[Token]) -> list[str]:
    """The references that the trace comes closest to ending on."""
    joined = join_fractions(tokens)
    places = {key: place for place, token in enumerate(joined) for key in content_of([token])}

    def lateness(reference: str) -> int:
        return min((places.get(key, -1) for key in FinalAnswer.of(reference).content), default=0)

    real = [reference for reference in dict.fromkeys(references) if not declines(reference)]
    return sorted(real, key=lateness, reverse=True)[:MAX_REFERENCES_FOLLOWED]
