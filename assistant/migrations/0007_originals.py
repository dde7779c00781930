import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("assistant", "0006_received_traces"),
        ("calibration", "0003_decision_mode"),
    ]

    operations = [
        migrations.AddField(
            model_name="document",
            name="page_names",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="document",
            name="reader",
            field=models.PositiveSmallIntegerField(
                default=0, help_text="The version that read it."
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="replaces",
            field=models.PositiveIntegerField(
                help_text="The version before this upload.", null=True
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="scanned",
            field=models.JSONField(default=list),
        ),
        migrations.CreateModel(
            name="Original",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
                ("data", models.BinaryField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="calibration.project",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("project"), models.F("digest"), name="one_original_per_digest"
                    )
                ],
            },
        ),
    ]
