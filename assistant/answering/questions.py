"""What kind of answer a question calls for."""

import re
from typing import Literal

Kind = Literal["fact", "yes_no", "explanation", "keywords"]

_AUXILIARY = (
    r"(?:am|is|are|was|were|do|does|did|can|cannot|could|may|might|must|shall|should|will|would"
    r"|has|have|had|won(?=['’]t))(?:n?['’]t)?"
)
_ASKS = r"(?:what|when|where|which|who|whom|whose|why|how)"
_REQUEST = re.compile(r"^(?:(?:can|could|would) you (?:please )?(?:tell me|say)|do you know) ")
_YES_NO = re.compile(rf"(?:^|[,.;:] ){_AUXILIARY} ")
_EXPLANATION = re.compile(
    rf"(?:^|[,.;:] )(?:why|how (?:{_AUXILIARY}|to|come)|what happens|explain|describe)\b"
)
_OPENS_WITH_ASKING = re.compile(rf"(?:^|[,.;:] )(?:\w+ )??{_ASKS}\b")
_ASKS_ANYWHERE = re.compile(rf"\b{_ASKS}|^(?:name|list|give)\b")


def kind_of(question: str) -> Kind:
    """Only a `fact` is answered with a span; the others need a whole sentence."""
    text = _REQUEST.sub("", " ".join(question.lower().split()))
    if _EXPLANATION.search(text):
        return "explanation"
    if _YES_NO.match(text):
        return "yes_no"
    if _YES_NO.search(text) and not _OPENS_WITH_ASKING.search(text) and " what" not in text:
        return "yes_no"
    return "fact" if _ASKS_ANYWHERE.search(text) else "keywords"
