"""The demo's data, and the projects built from it."""

from pathlib import Path

HANDBOOK = Path(__file__).parent / "handbook"
QUESTIONS = Path(__file__).parent / "questions.jsonl"
