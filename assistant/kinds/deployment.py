"""What stands behind a project's settings, and can change under them.

That is each model's weights, the endpoint, and the model that the endpoint reports. Whatever is
first seen behind some settings leaves their fingerprint as it is, so a Fit that is older than this
record stays fresh. Anything else that is seen later gives another fingerprint.
"""

import hashlib
import json
from dataclasses import replace
from typing import TYPE_CHECKING

from assistant.backends.chat_settings import EndpointSettings
from assistant.backends.store import weights_digest
from calibration.models import Project
from calibration.policy.pipeline import Pipeline
from calibration.stats.calibrators import RetrievalScorer, Weakest

if TYPE_CHECKING:
    from assistant.kinds.settings import ProjectSettings

Parts = dict[str, str]
_WITH_WEIGHTS = (
    "embedding_model",
    "reranker_model",
    "reader_model",
    "entailment_model",
    "evidence_model",
)


def deployed_pipeline(project: Project, settings: "ProjectSettings") -> Pipeline:
    """The pipeline that the settings describe, under the fingerprint of what really runs."""
    return _pipeline(project, settings, _parts(project, settings))


def note_deployment(
    project: Project, settings: "ProjectSettings", reported: str = "", judge: str = ""
) -> Pipeline:
    """The same, having recorded what is new, such as a model just `reported` by the endpoint.

    `judge` is the one that the judge's endpoint reported. It needs a transaction.
    """
    parts = _parts(project, settings, reported, judge)
    first, latest = _seen(project, settings)
    reports = {part: value for part, value in parts.items() if part.startswith("reported ")}
    if not (parts.keys() <= first.keys() and reports.items() <= latest.items()):
        project.lock()
        first, latest = _seen(project, settings)
        seen = {"first": parts | first, "latest": latest | reports}
        project.deployments[settings.pipeline().fingerprint] = seen
        project.save(update_fields=["deployments"])
    return _pipeline(project, settings, parts)


def _seen(project: Project, settings: "ProjectSettings") -> tuple[Parts, Parts]:
    seen = project.deployments.get(settings.pipeline().fingerprint, {})
    return seen.get("first", {}), seen.get("latest", {})


def _parts(
    project: Project, settings: "ProjectSettings", reported: str = "", judge: str = ""
) -> Parts:
    """One that is not known here, such as the weights of a model not yet built, is left out."""
    names = filter(None, (getattr(settings, role, None) for role in _WITH_WEIGHTS))
    parts = {f"weights {name}": weights_digest(name) for name in names}
    if isinstance(settings, EndpointSettings) and settings.generator_url:
        endpoint = f"{settings.generator_base} {settings.generator_model}"
        parts |= {"endpoint": endpoint, "mixed": str(settings.generator_mixes_models)}
        if not settings.generator_mixes_models:
            part = f"reported {endpoint}"
            parts[part] = reported or _seen(project, settings)[1].get(part)
    if getattr(settings, "judge_url", ""):
        parts["reported judge"] = judge or _seen(project, settings)[1].get("reported judge")
    return {part: value for part, value in parts.items() if value}


def _pipeline(project: Project, settings: "ProjectSettings", parts: Parts) -> Pipeline:
    pipeline, first = settings.pipeline(), _seen(project, settings)[0]
    changed = {part: now for part, now in parts.items() if first.get(part, now) != now}
    if not changed:
        return pipeline

    def extended(fingerprint: str) -> str:
        described = json.dumps([fingerprint, changed], sort_keys=True)
        return hashlib.sha256(described.encode()).hexdigest()[:16]

    default = pipeline.default_fingerprint
    if isinstance(pipeline.default_calibrator, Weakest | RetrievalScorer):  # Fitted to no model.
        default = extended(default)
    return replace(
        pipeline, fingerprint=extended(pipeline.fingerprint), default_fingerprint=default
    )
