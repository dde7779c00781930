"""A ledger as JSON Lines, which can be verified with no database."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from calibration.ledger.checkpoints import Checkpoint
from calibration.ledger.verification import ChainLink, Verification, verify_chain
from calibration.models.digests import FORMAT, to_json
from sprout_core.errors import InputError
from sprout_core.schemas import Schema
from sprout_core.validation import parse

Record = TypeVar("Record", bound=BaseModel)


class Header(Schema):
    sprout_ledger: int
    checkpoint: Checkpoint


def ledger_lines(checkpoint: Checkpoint, links: Iterable[ChainLink]) -> Iterator[str]:
    """It opens with a checkpoint, so that a file which was cut short does not pass."""
    yield Header(sprout_ledger=FORMAT, checkpoint=checkpoint).model_dump_json() + "\n"
    for link in links:
        yield to_json(dict(link)) + "\n"


def verify_file(path: Path, checkpoints: Sequence[Checkpoint] = ()) -> Verification:
    with path.open("rb") as file:
        lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
        header = _parse(
            Header, f"{path} is not from `export --format ledger`", next(lines, (1, b""))[1]
        )
        if header.sprout_ledger != FORMAT:
            raise InputError(f"{path} is in format {header.sprout_ledger}, from a later Sprout.")
        check_project(header.checkpoint.project, checkpoints)
        links = (_parse(ChainLink, f"{path}, row {number}", line) for number, line in lines)
        return verify_chain(header.checkpoint.project, links, [header.checkpoint, *checkpoints])


def read_checkpoint(path: Path) -> Checkpoint:
    return _parse(Checkpoint, f"{path} is not a checkpoint", path.read_bytes())


def check_project(project: str, checkpoints: Sequence[Checkpoint]) -> None:
    for checkpoint in checkpoints:
        if checkpoint.project != project:
            raise InputError(f"The checkpoint is of {checkpoint.project}, not of {project}.")


def _parse(record: type[Record], place: str, line: bytes) -> Record:
    try:
        data: Any = json.loads(line)
        return parse(record, data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: {error}") from None
