"""Every check, in the order in which faults are best put right."""

from collections.abc import Callable, Collection, Iterator

from django.db import Error

from sprout_site.doctor import backends, storage, workers
from sprout_site.doctor.results import Result, cause_of, fault

CHECKS: dict[str, Callable[[], Iterator[Result]]] = {
    "disk": storage.check_disk,
    "database": storage.check_database,
    "broker": workers.check_broker,
    "worker": workers.check_worker,
    "scheduler": workers.check_scheduler,
    "models": backends.check_models,
    "llm": backends.check_llms,
}
_WITHOUT_DATABASE = {"disk", "broker"}


def examine(names: Collection[str]) -> Iterator[Result]:
    unreadable = None if _WITHOUT_DATABASE.issuperset(names) else storage.unreadable_database()
    for name, check in CHECKS.items():
        if name == "database" and unreadable:  # Asked for or not: it is why others are skipped.
            results = [unreadable]
        elif name not in names:
            continue
        elif unreadable and name not in _WITHOUT_DATABASE:
            results = [Result(status="skipped", found="It needs the database.")]
        else:
            try:
                results = list(check())
            except Error as error:
                results = [fault(f"The database failed: {cause_of(error)}", "Try again.")]
        yield from (result.model_copy(update={"check": name}) for result in results)
