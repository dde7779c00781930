from calibration.models.decisions import Action, Band, Decision, Fold, Mode, Origin, Receipt
from calibration.models.imports import PendingImport, PendingPart
from calibration.models.policies import Fit, Policy
from calibration.models.projects import ApiKey, Change, Erasure, Kind, Member, Project, Role
from calibration.models.refits import RefitRequest
from calibration.models.reports import Alert, AlertKind, Channel, Delivery, NightlyAttempt, Report
from calibration.models.reviews import Judgement, Mark, Review, Source, Verdict, VerdictNote

__all__ = [
    "Action",
    "Alert",
    "AlertKind",
    "ApiKey",
    "Band",
    "Change",
    "Channel",
    "Decision",
    "Delivery",
    "Erasure",
    "Fit",
    "Fold",
    "Judgement",
    "Kind",
    "Mark",
    "Member",
    "Mode",
    "NightlyAttempt",
    "Origin",
    "PendingImport",
    "PendingPart",
    "Policy",
    "Project",
    "Receipt",
    "RefitRequest",
    "Report",
    "Review",
    "Role",
    "Source",
    "Verdict",
    "VerdictNote",
]
