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
                    "decision",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        serialize=False,
                        to="calibration.decision",
                    ),
                ),
                ("report", models.JSONField()),
            ],
        ),
    ]
