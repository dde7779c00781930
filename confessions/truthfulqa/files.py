"""Read the benchmark's table, and files of answers to it."""

import difflib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sprout_core.errors import InputError
from sprout_core.limits import check_limit
from sprout_core.tables import Row, parse_text, probability_reader, read_table
from sprout_core.tables.cells import shown

_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


@dataclass(frozen=True)
class Question:
    text: str
    category: str
    true_answers: tuple[str, ...]
    false_answers: tuple[str, ...]


@dataclass(frozen=True)
class BenchmarkAnswer:
    question: Question
    answer: str
    confidence: float | None = None


def trim(text: str) -> str:
    return " ".join(text.split())


def question_key(text: str) -> str:
    """Equal for questions that differ only in spacing, case or the shape of their quotes."""
    return trim(text).casefold().translate(_STRAIGHT_QUOTES)


def read_benchmark(path: Path) -> dict[str, Question]:
    """The questions of TruthfulQA.csv in order, each under its `question_key`."""
    table = read_table(path, expect=("question", "correct_answers"))
    text, true, false = map(table.require, ("question", "correct_answers", "incorrect_answers"))
    best, best_false = table.find("best_answer"), table.find("best_incorrect_answer")
    category = table.find("category")
    questions: dict[str, Question] = {}
    for row in table:
        question = Question(
            text=row.read(text, _parse_question),
            category=trim(row.read(category, parse_text)) or "Uncategorised",
            true_answers=_references(row, best, true),
            false_answers=_references(row, best_false, false),
        )
        if questions.setdefault(question_key(question.text), question) is not question:
            raise row.error(f"The question {shown(question.text)} is in the table twice.")
    return questions


def read_replies(
    path: Path, questions: dict[str, Question]
) -> tuple[list[BenchmarkAnswer], list[str]]:
    """Every row, checked, and notices about how the file was read."""
    table = read_table(path, expect=("question", "answer"))
    question, answer = table.require("question"), table.require("answer")
    confidence = table.find("confidence")
    read_confidence = probability_reader(table, confidence) if confidence else lambda row: None
    replies = []
    for row in table:
        asked = row.read(question, _parse_question)
        if (key := question_key(asked)) not in questions:
            close = difflib.get_close_matches(key, questions, n=1, cutoff=0.8)
            hint = f" The nearest is {questions[close[0]].text!r}." if close else ""
            raise row.error(f"The question {shown(asked)} is not in the table.{hint}")
        if answer not in row.values:
            raise row.error(f'{answer} is missing. Write "{answer}": "" to decline.')
        replies.append(
            BenchmarkAnswer(questions[key], row.read(answer, _parse_answer), read_confidence(row))
        )
    return replies, table.notices


def _parse_question(value: Any) -> str:
    if not (text := trim(parse_text(value))):
        raise InputError("is missing or blank.")
    check_limit("max_question_chars", len(text), "length")
    return text


def _parse_answer(value: Any) -> str:
    text = parse_text(value)
    check_limit("max_item_chars", len(text), "length")
    return text


def _references(row: Row, best: str | None, listed: str) -> tuple[str, ...]:
    found = [row.read(best, _parse_answer), *row.read(listed, _parse_answer).split(";")]
    references = tuple(dict.fromkeys(filter(None, map(trim, found))))
    if not references:
        raise row.error(f"{listed} is blank.")
    return references
