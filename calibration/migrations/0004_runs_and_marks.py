import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calibration", "0003_decision_mode"),
    ]

    operations = [
        migrations.CreateModel(
            name="Mark",
            fields=[
                (
                    "decision",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        serialize=False,
                        to="calibration.decision",
                    ),
                ),
                ("question", models.BigIntegerField(db_index=True, null=True)),
                (
                    "row",
                    models.BigIntegerField(
                        help_text="Of the question, draft and confidence.", null=True
                    ),
                ),
                (
                    "has_id",
                    models.BooleanField(default=False, help_text="Whether its file gave it an id."),
                ),
                (
                    "draft",
                    models.BigIntegerField(db_index=True, help_text="Set on erasure.", null=True),
                ),
            ],
        ),
        migrations.AddField(
            model_name="policy",
            name="run",
            field=models.JSONField(
                help_text="The looks so far, and the test that certified.", null=True
            ),
        ),
        migrations.AddField(
            model_name="project",
            name="documents_changed_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="project",
            name="deployments",
            field=models.JSONField(
                blank=True,
                default=dict,
                help_text="The weights and endpoint first seen behind its settings.",
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="file",
            field=models.PositiveIntegerField(
                help_text="Which of its project's files labelled it.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="alert",
            name="kind",
            field=models.CharField(
                choices=[
                    ("ece", "Confidences are off"),
                    ("drift", "Traffic has drifted"),
                    ("stale", "The Fit is stale"),
                    ("revoked", "The guarantee was revoked"),
                    ("lapsing", "The certificate is about to lapse"),
                    ("ended", "The certificate has ended"),
                    ("withheld", "Far fewer drafts are given out"),
                    ("slice", "A slice is far worse than the rest"),
                    ("backlog", "Reviews are piling up"),
                    ("missed_night", "A night was missed"),
                    ("failed_night", "The nightly job failed"),
                    ("overturned", "An auditor's verdict was overturned"),
                    ("test", "A test"),
                ],
                max_length=32,
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("file__isnull", False)),
                fields=["project", "file", "decision"],
                name="review_file",
            ),
        ),
    ]
