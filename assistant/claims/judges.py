"""The two questions that claim checking puts to models."""

from typing import NamedTuple, Protocol

from scipy.special import expit, softmax

from assistant.backends.encoder import load_encoder
from assistant.backends.reader import read_passage
from assistant.backends.tasks import classify, labels
from assistant.claims.settings import ClaimSettings
from assistant.search.records import Passage
from sprout_core.errors import UnavailableError
from sprout_core.text.sentences import split_sentences


class Inference(NamedTuple):
    entailment: float
    contradiction: float


class Reply(NamedTuple):
    text: str
    probability: float  # Against "the answer is not here".


class Judge(Protocol):
    def infer(self, premise: str, hypothesis: str) -> Inference: ...

    def ask(self, question: str, context: str) -> Reply: ...


class ModelJudge:
    """Loads each model when it is first needed."""

    def __init__(self, settings: ClaimSettings) -> None:
        self.settings = settings

    def infer(self, premise: str, hypothesis: str) -> Inference:
        model = load_encoder(self.settings.entailment_model, "classifier", self.settings.precision)
        names = [name.lower() for name in labels(model)]
        if not {"entailment", "contradiction"} <= set(names):
            raise UnavailableError(
                f"{model.name} cannot judge claims: its labels are {names}, "
                "and it needs `entailment` and `contradiction`."
            )
        chances = softmax(classify(model, premise, hypothesis).astype(float), axis=1)
        return Inference(
            entailment=float(chances[:, names.index("entailment")].min()),
            contradiction=float(chances[:, names.index("contradiction")].max()),
        )

    def ask(self, question: str, context: str) -> Reply:
        reader = load_encoder(self.settings.reader_model, "reader", self.settings.precision)
        sentences = split_sentences(context)
        passage = Passage(id=0, document="", start=0, text=context, heading="", sentences=sentences)
        answers = read_passage(reader, question, passage, 0.0)
        return Reply(answers[0].text, float(expit(answers[0].lead))) if answers else Reply("", 0.0)
