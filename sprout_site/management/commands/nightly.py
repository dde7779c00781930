from typing import Any

from django.core.management.base import CommandError

from calibration.alerts.deliveries import deliver_due
from calibration.command import CHECK_FAILED, SproutCommand
from sprout_site.jobs.nightly import latest_night, projects_lacking, run_night


class Command(SproutCommand):
    help = "Run the latest due night for every project that lacks it, and send pending alerts."

    def handle(self, *args: Any, **options: Any) -> None:
        night = latest_night()
        reports = {project.name: run_night(project, night) for project in projects_lacking(night)}
        deliver_due()
        done = {name: report.id for name, report in reports.items() if report}
        failed = [name for name in reports if name not in done]
        lines = [f"{name}: re-fitted, and made Report {number}." for name, number in done.items()]
        lines += [f"{name}: failed." for name in failed]
        self.emit(
            {"night": night.isoformat(), "reports": done, "failed": failed},
            lines or [f"Every project has had its night of {night}."],
        )
        if failed:
            message = f"The night of {night} failed for {', '.join(failed)}."
            raise CommandError(message, returncode=CHECK_FAILED)
