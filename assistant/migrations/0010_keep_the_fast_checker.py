"""Projects that exist keep the checks under which their Fits and certificates were earned."""

from typing import Any

from django.db import migrations

KEPT = {
    "documents": {"checker": "fast", "ignore_dress": False},
    "external": {"checker": "fast", "ignore_dress": False, "veto_uncovered_language": False},
}
KEPT_BY_WRITERS = {"generator_samples": 3, "reader_caps_confidence": True}


def keep_settings(apps: Any, schema_editor: Any) -> None:
    projects = apps.get_model("calibration", "Project").objects.using(
        schema_editor.connection.alias
    )
    for project in projects.filter(kind__in=KEPT):
        writes = project.kind == "documents" and project.settings.get("generator_url")
        kept = KEPT[project.kind] | (KEPT_BY_WRITERS if writes else {})
        projects.filter(pk=project.pk).update(settings=kept | project.settings)


class Migration(migrations.Migration):
    dependencies = [
        ("assistant", "0009_keep_short_answers"),
        ("calibration", "0002_reports_and_erasures"),
    ]

    operations = [migrations.RunPython(keep_settings, migrations.RunPython.noop)]
