"""One question, and what the models make of it."""

from assistant.answers.settings import PipelineSettings
from assistant.backends.encoder import Floats, load_encoder
from assistant.backends.reader import Answer, read_passage
from assistant.backends.tasks import embed, relevance
from assistant.search.records import Passage
from sprout_core.text.questions import kind_of
from sprout_core.text.terms import search_terms


class Inquiry:
    """Loads a model when it is first needed, and scores no text twice."""

    def __init__(self, question: str, settings: PipelineSettings) -> None:
        self.question = question
        self.settings = settings
        self.kind = kind_of(question)
        self.terms = search_terms(question)
        self._vectors: dict[str, Floats] = {}
        self._relevance: dict[str, float] = {}

    def vector(self, text: str) -> Floats:
        if text not in self._vectors:
            model = load_encoder(
                self.settings.embedding_model, "embedding", self.settings.precision
            )
            self._vectors[text] = embed(model, text)
        return self._vectors[text]

    def relevance(self, text: str) -> float:
        if text not in self._relevance:
            model = load_encoder(
                self.settings.reranker_model, "classifier", self.settings.precision
            )
            self._relevance[text] = relevance(model, self.question, text)
        return self._relevance[text]

    def read(self, passage: Passage, score: float) -> list[Answer]:
        model = load_encoder(self.settings.reader_model, "reader", self.settings.precision)
        return read_passage(model, self.question, passage, score)

    def wording(self, answer: Answer) -> str:
        return answer.text if self.kind == "fact" else answer.quote
