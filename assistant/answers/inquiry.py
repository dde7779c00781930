"""One question, and what the models make of it."""

from assistant.answers.settings import PipelineSettings
from assistant.answers.spans import Answer
from assistant.backends import Floats, choice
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
            model = choice.embedder(
                self.settings.embedding_model, self.settings.precision, plain=True
            )
            self._vectors[text] = model.passage(text)
        return self._vectors[text]

    def relevance(self, text: str) -> float:
        if text not in self._relevance:
            model = choice.reranker(self.settings.reranker_model, self.settings.precision)
            self._relevance[text] = model.relevance(self.question, text)
        return self._relevance[text]

    def read(self, passage: Passage, score: float) -> list[Answer]:
        model = choice.reader(self.settings.reader_model, self.settings.precision)
        marked = model.mark(self.question, passage.text, passage.sentences, passage.heading)
        return [Answer(passage, *span, score) for span in marked]

    def wording(self, answer: Answer) -> str:
        return answer.text if self.kind == "fact" else answer.quote
