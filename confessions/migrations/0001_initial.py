import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("calibration", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Confession",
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
                ("report", models.JSONField()),
                (
                    "faulty",
                    models.BooleanField(
                        default=False, help_text="Sprout found a fault in the draft."
                    ),
                ),
                ("own", models.JSONField(null=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Reasoning",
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
                ("text", models.TextField()),
                ("match", models.FloatField(null=True)),
                ("epistemic", models.FloatField(null=True)),
                ("aligned", models.BooleanField(null=True)),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
