from typing import Any

from django.db import migrations


def keep_the_full_search(apps: Any, editor: Any) -> None:
    """An early exit changes the evidence, on which these projects' certificates rest."""
    projects = apps.get_model("calibration", "Project").objects.using(editor.connection.alias)
    for project in projects.filter(kind="documents", settings__answer_style="short"):
        projects.filter(pk=project.pk).update(settings={"early_exit": False} | project.settings)


class Migration(migrations.Migration):
    dependencies = [("assistant", "0011_restrictions")]

    operations = [migrations.RunPython(keep_the_full_search, migrations.RunPython.noop)]
