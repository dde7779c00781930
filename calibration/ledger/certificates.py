"""Recomputing each certified Policy's bound from the records that came before it."""

import json
import sqlite3
from typing import Any

from calibration.models.digests import Fields
from calibration.policy.pipeline import rule_score
from calibration.stats.calibrators import Calibrator, load_calibrator
from calibration.stats.intervals import upper_bound


class Recount:
    """Is shown every record in order. It keeps them in a scratch file, so memory stays flat."""

    def __init__(self) -> None:
        self.policies = 0
        self._fits: dict[int, Calibrator] = {}
        self._scratch = sqlite3.connect("")
        self._scratch.execute("CREATE TABLE decision (id PRIMARY KEY, evidence, vetoed)")
        self._scratch.execute("CREATE TABLE verdict (id INTEGER PRIMARY KEY, decision, wrong)")

    def close(self) -> None:
        self._scratch.close()

    def fault_in(self, kind: str, record: Fields) -> str | None:
        """Why the record's guarantee does not follow from its verdicts, if it does not."""
        row: tuple[Any, ...]
        if kind == "decision":
            row = (
                str(record["id"]),
                json.dumps(record.get("evidence")),
                bool(record.get("vetoes")),
            )
            self._scratch.execute("INSERT OR REPLACE INTO decision VALUES (?, ?, ?)", row)
        elif kind == "verdict":
            row = (record["id"], str(record["decision_id"]), record["value"] != "correct")
            self._scratch.execute("INSERT OR REPLACE INTO verdict VALUES (?, ?, ?)", row)
        elif kind == "fit":
            self._fits[record["id"]] = load_calibrator(record["parameters"])
        elif kind == "policy" and record["certificate"]["status"] == "certified":
            self.policies += 1
            return self._recompute(record)
        return None

    def _recompute(self, policy: Fields) -> str | None:
        rows = self._scratch.execute(
            "SELECT evidence, vetoed, wrong FROM verdict JOIN decision ON decision.id = decision "
            "WHERE verdict.id IN (SELECT value FROM json_each(?))",
            [json.dumps(policy.get("verdict_ids", []))],
        ).fetchall()
        evidence = [json.loads(row[0]) for row in rows]
        confidences = self._fits[policy["fit_id"]].predict(evidence).tolist()
        answers = [
            wrong
            for (_, vetoed, wrong), signals, confidence in zip(
                rows, evidence, confidences, strict=True
            )
            if not vetoed
            and (score := rule_score(policy["compares"], confidence, signals)) is not None
            # The threshold is one of these scores, and another machine may round it otherwise.
            and score
            >= policy.get("flag_threshold", 0) - (policy["compares"] == "confidence") * 1e-14
        ]
        claim = policy["certificate"]
        found = (len(rows), len(answers), sum(answers))
        if found != (claim["labels"], claim["answered"], claim["errors"]):
            return "its verdicts give {} labels, {} answers and {} errors".format(*found)
        bound = upper_bound(sum(answers), len(answers), confidence_level=claim["confidence_level"])
        if bound is None or bound > claim["max_error"] + 1e-9:
            return f"its verdicts bound the error only at {bound}"
        return None
