from assistant.models.classifiers import TextModel
from assistant.models.documents import Document, Passage
from assistant.models.queries import Query, ReferenceQuestion, Retrieval

__all__ = ["Document", "Passage", "Query", "ReferenceQuestion", "Retrieval", "TextModel"]
