from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sprout_site", "0001_logins"),
    ]

    operations = [
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                (
                    "part",
                    models.CharField(
                        choices=[
                            ("worker", "Worker"),
                            ("scheduler", "Scheduler"),
                            ("sweep", "Sweep"),
                        ],
                        max_length=16,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("host", models.CharField(max_length=255)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
    ]
