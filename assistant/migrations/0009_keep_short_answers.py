from typing import Any

from django.db import migrations

SMALL_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"


def keep_short_answers(apps: Any, editor: Any) -> None:
    """Projects that exist keep their style, their stored vectors, and so their certificates."""
    projects = apps.get_model("calibration", "Project").objects.using(editor.connection.alias)
    for project in projects.filter(kind="documents"):
        kept: dict[str, Any] = {"answer_style": "short"}
        if project.settings.get("embedding_model", SMALL_EMBEDDER) != SMALL_EMBEDDER:
            kept["plain_embedding"] = True
        projects.filter(pk=project.pk).update(settings=kept | project.settings)


class Migration(migrations.Migration):
    dependencies = [
        ("assistant", "0008_mark_the_rows_of_files"),
        ("calibration", "0002_reports_and_erasures"),
    ]

    operations = [migrations.RunPython(keep_short_answers, migrations.RunPython.noop)]
