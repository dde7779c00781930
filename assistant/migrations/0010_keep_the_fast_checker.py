"""Projects that exist keep the checks under which their Fits and certificates were earned."""

from django.db import migrations

KEPT = {
    "documents": {"checker": "fast", "ignore_dress": False},
    "external": {"checker": "fast", "ignore_dress": False, "veto_uncovered_language": False},
}


def keep_settings(apps, schema_editor):
    projects = apps.get_model("calibration", "Project").objects.using(
        schema_editor.connection.alias
    )
    for project in projects.filter(kind__in=KEPT):
        projects.filter(pk=project.pk).update(settings=KEPT[project.kind] | project.settings)


class Migration(migrations.Migration):
    dependencies = [
        ("assistant", "0009_keep_short_answers"),
        ("calibration", "0002_reports_and_erasures"),
    ]

    operations = [migrations.RunPython(keep_settings, migrations.RunPython.noop)]
