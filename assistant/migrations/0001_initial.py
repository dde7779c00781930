import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("calibration", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="TextModel",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=500)),
                ("version", models.PositiveIntegerField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("ready", "Ready"),
                            ("failed", "Failed"),
                            ("retired", "Retired"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                (
                    "uploaded",
                    models.BooleanField(default=False, help_text="Not from `sprout ingest`."),
                ),
                ("digest", models.CharField(max_length=64)),
                ("error", models.TextField(blank=True)),
                ("notices", models.JSONField(default=list)),
                ("passage_count", models.PositiveIntegerField(default=0)),
                (
                    "index_key",
                    models.CharField(
                        help_text="The settings that it was indexed with.", max_length=64
                    ),
                ),
                (
                    "revision",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="The project's highest tells each process when to reload its index.",
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "claimed_until",
                    models.DateTimeField(help_text="A worker has it until then.", null=True),
                ),
                ("page_starts", models.JSONField(default=list)),
                ("blocks", models.JSONField(default=list)),
                ("text", models.TextField(blank=True)),
                (
                    "upload",
                    models.BinaryField(help_text="The file, until it is indexed.", null=True),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="documents",
                        to="calibration.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Passage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "start",
                    models.PositiveIntegerField(
                        help_text="Where it begins in the document's text."
                    ),
                ),
                ("heading", models.TextField(blank=True)),
                ("text", models.TextField()),
                ("sentences", models.JSONField()),
                ("vector", models.BinaryField()),
                ("terms", models.BinaryField()),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="passages",
                        to="assistant.document",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Query",
            fields=[
                (
                    "salt",
                    models.CharField(blank=True, help_text="Empty once erased.", max_length=32),
                ),
                (
                    "decision",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        serialize=False,
                        to="calibration.decision",
                    ),
                ),
                (
                    "subject",
                    models.CharField(blank=True, help_text="Whose data it is.", max_length=200),
                ),
                ("external_id", models.CharField(blank=True, max_length=200)),
                (
                    "digest",
                    models.CharField(
                        blank=True,
                        help_text="Equal for the same draft to the same question.",
                        max_length=32,
                    ),
                ),
                ("question", models.TextField(blank=True)),
                ("draft", models.TextField(null=True)),
                ("citations", models.JSONField(default=list)),
                ("claims", models.JSONField(default=list)),
                (
                    "details",
                    models.JSONField(
                        default=dict, help_text="What else was sent, such as samples."
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "queries",
                "indexes": [
                    models.Index(fields=["digest"], name="assistant_q_digest_f28c1a_idx"),
                    models.Index(fields=["subject"], name="assistant_q_subject_e7bfc1_idx"),
                    models.Index(fields=["external_id"], name="assistant_q_externa_474cd9_idx"),
                ],
            },
        ),
        migrations.CreateModel(
            name="ReferenceQuestion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=64)),
                (
                    "source",
                    models.CharField(help_text="The file that it came from.", max_length=190),
                ),
                ("subject", models.CharField(blank=True, max_length=200)),
                ("request", models.JSONField(help_text="The question, as `ask` takes it.")),
                ("answers", models.JSONField()),
                ("evidence", models.JSONField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="calibration.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Retrieval",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("rank", models.PositiveSmallIntegerField()),
                ("cosine", models.FloatField()),
                ("bm25", models.FloatField()),
                ("score", models.FloatField(help_text="Cosine and BM25 combined.")),
                ("rerank", models.FloatField(null=True)),
                (
                    "read",
                    models.BooleanField(
                        help_text="Whether the reader looked for the answer in it."
                    ),
                ),
                (
                    "passage",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="assistant.passage",
                    ),
                ),
                (
                    "query",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="retrievals",
                        to="assistant.query",
                    ),
                ),
            ],
            options={
                "ordering": ["rank"],
            },
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(
                fields=["project", "revision"], name="assistant_d_project_0136a8_idx"
            ),
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(
                models.F("project"),
                models.F("name"),
                models.F("version"),
                name="one_document_per_version",
            ),
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(
                models.F("project"),
                models.F("name"),
                condition=models.Q(("status", "ready")),
                name="one_ready_version",
            ),
        ),
        migrations.AddConstraint(
            model_name="referencequestion",
            constraint=models.UniqueConstraint(
                models.F("project"), models.F("key"), name="one_reference_per_row"
            ),
        ),
    ]
