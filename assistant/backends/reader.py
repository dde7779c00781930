"""Read a passage for the spans that could answer a question."""

import re
from dataclasses import dataclass

import numpy as np

from assistant.answers.records import Citation
from assistant.backends.encoder import Encoder
from assistant.backends.tasks import SpanLogits, span_logits
from assistant.search.passages import with_heading
from assistant.search.records import Passage
from sprout_core.text.questions import as_passage_would_ask
from sprout_core.text.sentences import Span, trimmed

MAX_SPAN_TOKENS = 60
SPANS_KEPT = 20

# A number with its separators and sign of currency, or a word with its accents.
_WORD = re.compile(r"[$€£]?\d+(?:[.,:]\d+)*%?(?!\w)|[0-9A-Za-z\u00c0-\u052f]+")
_STOP = re.compile(r"""[.!?。！？]["'”’»)\] ]{0,3}$""")
_EDGE_MARKS = " \n\t,;:."
_LONGEST_WORD = 30


@dataclass(frozen=True)
class Answer:
    """A span of a passage."""

    passage: Passage
    start: int
    end: int
    lead: float  # Its logit less that of "the answer is not here".
    relevance: float  # The reranker's logit for the passage.

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]

    @property
    def sentence(self) -> Span:
        """From the start of the first sentence it touches to the end of the last."""
        touched = [s for s in self.passage.sentences if s[0] < self.end and self.start < s[1]]
        return touched[0][0], touched[-1][1]

    @property
    def quote(self) -> str:
        return self.passage.text[slice(*self.sentence)]

    def is_in(self, passage: Passage) -> bool:
        """Whether `passage` holds this answer's sentence too, however its lines are broken."""
        return " ".join(self.quote.split()) in " ".join(passage.text.split())

    def citation(self) -> Citation:
        start, end = self.sentence
        return Citation(
            passage_id=self.passage.id,
            document=self.passage.document,
            start=self.passage.start + start,
            end=self.passage.start + end,
            quote=self.quote,
        )


def read_passage(
    reader: Encoder, question: str, passage: Passage, relevance: float
) -> list[Answer]:
    """The likeliest spans, best first, even where "not here" beats them all."""
    context = with_heading(passage.heading, passage.text)
    shift = len(context) - len(passage.text)
    # List items and the pieces of an overlong sentence end with no stop, so a span may join them.
    stops = [
        shift + end for start, end in passage.sentences if _STOP.search(passage.text, start, end)
    ]
    leads: dict[Span, float] = {}
    for window in span_logits(reader, as_passage_would_ask(question, passage.text), context):
        for (start, end), lead in _best_spans(window, shift, stops):
            for span in _whole_words(passage.text, max(start - shift, 0), end - shift):
                leads[span] = max(lead, leads.get(span, lead))
    ranked = sorted(leads, key=lambda span: -leads[span])
    return [Answer(passage, *span, leads[span], relevance) for span in ranked]


def _best_spans(window: SpanLogits, first_char: int, stops: list[int]) -> list[tuple[Span, float]]:
    """The top spans, and the best of each sentence. None lies in the heading or crosses a stop."""
    offsets = window.offsets
    tokens = np.flatnonzero([end > max(start, first_char) for start, end in offsets])
    leads = window.starts[tokens, None] + window.ends[None, tokens] - window.no_answer
    lengths = tokens[None, :] - tokens[:, None]
    sentence = np.searchsorted(stops, [offsets[token][1] for token in tokens])
    together = sentence[:, None] == sentence[None, :]
    firsts, lasts = np.nonzero((lengths >= 0) & (lengths < MAX_SPAN_TOKENS) & together)
    allowed = leads[firsts, lasts]
    order = np.argsort(-allowed, kind="stable")
    _, best_of_each = np.unique(sentence[firsts[order]], return_index=True)
    return [
        ((offsets[tokens[firsts[i]]][0], offsets[tokens[lasts[i]]][1]), float(allowed[i]))
        for i in (*order[:SPANS_KEPT], *order[best_of_each])
    ]


def _whole_words(text: str, start: int, end: int) -> list[Span]:
    """Widen a span that cuts a word or a number, so that "1,200" never comes out as "200"."""
    for word in _WORD.finditer(text, max(start - _LONGEST_WORD, 0), end + _LONGEST_WORD):
        if word.start() < end and start < word.end():
            start, end = min(start, word.start()), max(end, word.end())
    if not text[start:end].strip(_EDGE_MARKS):
        return trimmed(text, start, end)
    return trimmed(text, start, start + len(text[start:end].rstrip(_EDGE_MARKS)))
