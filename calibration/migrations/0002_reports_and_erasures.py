import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def link_erasures(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    reviews = apps.get_model("calibration", "Review").objects
    for erasure in apps.get_model("calibration", "Erasure").objects.iterator(10):
        reviews.filter(pk__in=erasure.decision_ids).update(erasure=erasure)


class Migration(migrations.Migration):
    dependencies = [
        ("calibration", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="review",
            name="erasure",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="calibration.erasure",
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="outcome",
            field=models.JSONField(
                help_text="Its case and reward when its trace was erased.", null=True
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="reported",
            field=models.BooleanField(
                default=False, help_text="Reported wrong since it was judged."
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
        migrations.AlterField(
            model_name="member",
            name="role",
            field=models.CharField(
                choices=[
                    ("asker", "Asker"),
                    ("reviewer", "Reviewer"),
                    ("auditor", "Auditor"),
                    ("observer", "Observer (reads all, changes nothing)"),
                ],
                max_length=16,
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("reported", True)),
                fields=["project", "decision"],
                name="review_reported",
            ),
        ),
        migrations.AddIndex(
            model_name="verdict",
            index=models.Index(
                condition=models.Q(("source", "feedback")),
                fields=["project", "decision"],
                name="verdict_feedback",
            ),
        ),
        migrations.RunPython(link_erasures, migrations.RunPython.noop),
    ]
