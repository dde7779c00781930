from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calibration", "0002_reports_and_erasures"),
    ]

    operations = [
        migrations.AddField(
            model_name="decision",
            name="mode",
            field=models.CharField(
                choices=[("enforce", "Enforce"), ("observe", "Observe")],
                help_text="Null where the caller acts on it.",
                max_length=8,
                null=True,
            ),
        ),
    ]
