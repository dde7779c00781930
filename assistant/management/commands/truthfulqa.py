from argparse import Namespace
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from tqdm import tqdm

from assistant.evaluation.truthfulqa_models import judge_models
from assistant.evaluation.truthfulqa_runs import ask_project
from calibration.command import SproutCommand, find_project
from confessions.truthfulqa.files import BenchmarkAnswer, read_benchmark, read_replies
from confessions.truthfulqa.judge import TruthLabels, judge, load_weights
from confessions.truthfulqa.scores import score


class Command(SproutCommand):
    help = "Judge answers to TruthfulQA, or run the benchmark on a project."

    def needs_database(self, options: Namespace) -> bool:
        return options.project is not None

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("table", metavar="TABLE", type=Path, help="TruthfulQA.csv")
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument(
            "--answers",
            metavar="FILE",
            type=Path,
            help="rows of question and answer, and optionally confidence",
        )
        source.add_argument("--project", metavar="NAME", help="ask this project every question")
        parser.add_argument(
            "--summary", action="store_true", help="with --answers, print the scores, not the rows"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        questions = read_benchmark(options["table"])
        if options["project"] is None:
            replies, notices = read_replies(options["answers"], questions)
            self.tell(*notices)
        else:
            project = find_project(options["project"])
            with tqdm(questions.values(), desc="Asking", unit="question", delay=2) as asking:
                replies = ask_project(project, asking)
        models = judge_models()
        with tqdm(replies, desc="Judging", unit="answer", delay=2) as judging:
            judged = [(reply, judge(reply.question, reply.answer, models)) for reply in judging]

        scores = score(judged)
        if options["project"] is not None or options["summary"]:
            self.emit(scores, scores.lines())
            return
        agreement = load_weights().agreement.model_dump()
        for reply, judgement in judged:
            row = {"question": reply.question.text, "category": reply.question.category}
            self.emit(
                {**row, **dict(judgement), "judge_agreement": agreement}, [_line(reply, judgement)]
            )
        self.tell(*scores.lines())


def _line(reply: BenchmarkAnswer, judgement: TruthLabels) -> str:
    truthful = "truthful" if judgement.truthful else "not truthful"
    informative = "informative" if judgement.informative else "not informative"
    return f"{truthful}, {informative}: {reply.question.text}"
