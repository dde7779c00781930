"""The settings of each kind of project, and the pipeline that they describe."""

import hashlib
import json
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Literal

from pydantic import Field

from assistant.answers.default_fit import load_default_fit
from assistant.answers.prompts import generator_fingerprint
from assistant.answers.relevance import RELEVANCE, relevance_fingerprint
from assistant.answers.settings import PipelineSettings, answering_fingerprint
from assistant.backends.chat_settings import GeneratorSettings, GuardSettings
from assistant.claims.settings import ClaimSettings, claims_fingerprint
from assistant.kinds.deployment import deployed_pipeline
from assistant.kinds.registry import KINDS, kind_named
from assistant.search.settings import LanguageCode
from calibration.alerts.settings import AlertSettings
from calibration.models import Project
from calibration.policy.pipeline import (
    JUDGE_SUPPORT,
    SAMPLE_AGREEMENT,
    STATED_CONFIDENCE,
    SUPPORT,
    Pipeline,
)
from calibration.settings import ClassSettings, LoopSettings
from calibration.stats.calibrators import RetrievalScorer, Weakest
from confessions.settings import ReasoningSettings

READER_BACKING = "reader_backing"
# Raise it when `gate` computes its evidence differently, so that Fits go stale.
GATE_EVIDENCE_VERSION = 1
_LANGUAGE_VETO = PipelineSettings.model_fields["veto_uncovered_language"]


class ProjectSettings(LoopSettings, AlertSettings, extra="forbid"):
    veto_judged_wrong: bool = Field(
        True, description="Flag a draft that was already judged wrong for the same question."
    )

    def pipeline(self) -> Pipeline:
        return self._pipeline

    @cached_property
    def _pipeline(self) -> Pipeline:
        return self._describe()

    def _describe(self) -> Pipeline:
        raise NotImplementedError

    def _fingerprint(self, evidence: object) -> str:
        described = json.dumps([evidence, self.veto_judged_wrong, self.pipeline_version])
        return hashlib.sha256(described.encode()).hexdigest()[:16]


class TextSettings(ProjectSettings, ClaimSettings, ReasoningSettings):
    """For projects whose drafts are text."""

    def _claim_signals(self) -> list[str]:
        return [SUPPORT, JUDGE_SUPPORT] if self.judge_url else [SUPPORT]


class DocumentsSettings(TextSettings, PipelineSettings, GeneratorSettings):
    scorer: Literal["evidence", "retrieval"] = Field(
        "evidence", description="`retrieval` reads only the cosines, and is the baseline."
    )

    reader_caps_confidence: bool = Field(
        False, description="Until a re-fit, trust a written answer no more than the reader's."
    )

    def _describe(self) -> Pipeline:
        parts = [answering_fingerprint(self)]
        if self.generator_url:
            parts += [generator_fingerprint(self), claims_fingerprint(self)]
            if not self.reader_caps_confidence:
                parts += [relevance_fingerprint(), self.evidence_model]
        fingerprint = self._fingerprint(parts)
        if self.scorer == "retrieval":
            return Pipeline(
                fingerprint=fingerprint,
                default_calibrator=RetrievalScorer(),
                default_provenance={"description": "The retrieval scorer's fixed constants."},
                default_fingerprint=fingerprint,
                abstain_threshold=0.25,
                flag_threshold=0.5,
            )
        default = load_default_fit(self.preset)
        default_fingerprint = self._fingerprint([default.fingerprint_for(self), *parts[1:]])
        if self.generator_url:
            # Without the cap, only a fallback to the reader's own answer has its backing.
            signals = [*self._claim_signals(), READER_BACKING, SAMPLE_AGREEMENT]
            signals += [RELEVANCE] * (not self.reader_caps_confidence)
            weakest = _weakest(fingerprint, signals)
            return replace(weakest, default_fingerprint=default_fingerprint)
        return Pipeline(
            fingerprint=fingerprint,
            default_calibrator=default.calibrator,
            default_provenance=default.provenance,
            default_fingerprint=default_fingerprint,
        )


class ExternalSettings(TextSettings, GuardSettings):
    languages: list[LanguageCode] = Field(
        ["en"], min_length=1, description="Those that the claim checker covers, as ISO 639 codes."
    )
    veto_uncovered_language: bool = Field(True, description=_LANGUAGE_VETO.description)

    def _describe(self) -> Pipeline:
        parts: list[object] = [GATE_EVIDENCE_VERSION, claims_fingerprint(self)]
        parts += [sorted(set(self.languages))] * self.veto_uncovered_language
        signals = [STATED_CONFIDENCE, SAMPLE_AGREEMENT, *self._claim_signals()]
        return _weakest(self._fingerprint(parts), signals)


class ClassifierSettings(ProjectSettings, ClassSettings):
    baseline: str = Field(
        "", pattern=r"^([0-9a-f]{64})?$", description="The text model that `card --save` stored."
    )

    def _describe(self) -> Pipeline:
        fingerprint = self._fingerprint([GATE_EVIDENCE_VERSION, self.baseline])
        return _weakest(fingerprint, [STATED_CONFIDENCE])


def _weakest(fingerprint: str, signals: list[str]) -> Pipeline:
    return Pipeline(
        fingerprint=fingerprint,
        default_calibrator=Weakest(signals=signals),
        default_provenance={"description": "The weakest signal, taken at its word."},
        default_fingerprint=fingerprint,
    )


def settings_of(project: Project) -> ProjectSettings:
    return _parsed(project.kind, json.dumps(project.settings))


@lru_cache(maxsize=256)
def _parsed(kind: str, settings: str) -> ProjectSettings:
    return kind_named(kind).settings_class.model_validate(json.loads(settings))


def pipeline_of(project: Project) -> Pipeline:
    return deployed_pipeline(project, settings_of(project))


def settings_classes() -> list[type[ProjectSettings]]:
    return [kind_named(name).settings_class for name in KINDS]
