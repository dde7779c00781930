"""The settings of each kind of project, and the pipeline that they describe."""

import hashlib
import json
from typing import Literal

from pydantic import Field

from assistant.answering.default_fit import load_default_fit
from assistant.answering.settings import PipelineSettings, answering_fingerprint
from calibration.alerts.settings import AlertSettings
from calibration.models import Kind, Project
from calibration.pipeline import STATED_CONFIDENCE, Pipeline
from calibration.settings import LoopSettings
from calibration.stats.calibrators import RetrievalScorer, Weakest

SAMPLE_AGREEMENT = "sample_agreement"
# Raise it when `gate` computes its evidence differently, so that Fits go stale.
GATE_EVIDENCE_VERSION = 1


class ProjectSettings(LoopSettings, AlertSettings, extra="forbid"):
    veto_judged_wrong: bool = Field(
        True, description="Flag a draft that was already judged wrong for the same question."
    )

    def pipeline(self) -> Pipeline:
        raise NotImplementedError

    def _fingerprint(self, evidence: object) -> str:
        described = json.dumps([evidence, self.veto_judged_wrong, self.pipeline_version])
        return hashlib.sha256(described.encode()).hexdigest()[:16]


class DocumentsSettings(ProjectSettings, PipelineSettings):
    scorer: Literal["evidence", "retrieval"] = Field(
        "evidence", description="`retrieval` reads only the cosines, and is the baseline."
    )

    def pipeline(self) -> Pipeline:
        fingerprint = self._fingerprint(answering_fingerprint(self))
        if self.scorer == "retrieval":
            return Pipeline(
                fingerprint=fingerprint,
                default_calibrator=RetrievalScorer(),
                default_provenance={"description": "The retrieval scorer's fixed constants."},
                default_fingerprint=fingerprint,
                abstain_threshold=0.25,
                flag_threshold=0.5,
            )
        default = load_default_fit()
        return Pipeline(
            fingerprint=fingerprint,
            default_calibrator=default.calibrator,
            default_provenance=default.provenance,
            default_fingerprint=self._fingerprint(default.fingerprint),
        )


class ExternalSettings(ProjectSettings):
    def pipeline(self) -> Pipeline:
        fingerprint = self._fingerprint(GATE_EVIDENCE_VERSION)
        return Pipeline(
            fingerprint=fingerprint,
            default_calibrator=Weakest(signals=[STATED_CONFIDENCE, SAMPLE_AGREEMENT]),
            default_provenance={"description": "The weakest signal, taken at its word."},
            default_fingerprint=fingerprint,
        )


SETTINGS_BY_KIND: dict[str, type[ProjectSettings]] = {
    Kind.DOCUMENTS: DocumentsSettings,
    Kind.EXTERNAL: ExternalSettings,
}


def settings_of(project: Project) -> ProjectSettings:
    return SETTINGS_BY_KIND[project.kind].model_validate(project.settings)


def pipeline_of(project: Project) -> Pipeline:
    return settings_of(project).pipeline()
