import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from assistant.decisions.words import terms_of
from sprout_core.batches import batched

# SQLite drops a table's triggers when it alters the table, so such a migration must make them anew.
_ADD = "INSERT INTO assistant_fts (rowid, terms) VALUES (new.id, new.terms);"
_DROP = (
    "INSERT INTO assistant_fts (assistant_fts, rowid, terms) VALUES ('delete', old.id, old.terms);"
)
INDEX = {
    "sqlite": [
        "CREATE VIRTUAL TABLE assistant_fts USING fts5(terms, content=assistant_queryterms, "
        "content_rowid=id, detail=none, columnsize=0, tokenize=\"ascii tokenchars '_%$'\")",
        "INSERT INTO assistant_fts (assistant_fts) VALUES ('rebuild')",
        *(
            f"CREATE TRIGGER assistant_fts_{change} AFTER {change} ON assistant_queryterms "
            f"BEGIN {body} END"
            for change, body in {"insert": _ADD, "delete": _DROP, "update": _DROP + _ADD}.items()
        ),
    ],
    # Every search reads the list of recent rows from end to end, so it is kept short.
    "postgresql": [
        "CREATE INDEX assistant_fts ON assistant_queryterms USING gin "
        "(array_to_tsvector(string_to_array(ltrim(terms), ' '))) WITH (gin_pending_list_limit = 256)"
    ],
}


def build_index(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    terms = apps.get_model("assistant", "QueryTerms")
    rows = apps.get_model("assistant", "Query").objects.values_list(
        "pk", "decision__project_id", "question", "draft", "decision__tags"
    )
    for batch in batched(rows.iterator()):
        terms.objects.bulk_create(terms(query_id=pk, terms=terms_of(*rest)) for pk, *rest in batch)
    for statement in INDEX[schema_editor.connection.vendor]:
        schema_editor.execute(statement, None)


def drop_index(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    if schema_editor.connection.vendor == "sqlite":
        schema_editor.execute("DROP TABLE assistant_fts")


class Migration(migrations.Migration):
    dependencies = [
        ("assistant", "0003_whole_answers"),
    ]

    operations = [
        migrations.CreateModel(
            name="QueryTerms",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("terms", models.TextField()),
                (
                    "query",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="terms",
                        to="assistant.query",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "query terms",
            },
        ),
        migrations.RunPython(build_index, drop_index),
    ]
