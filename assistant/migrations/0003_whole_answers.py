from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("assistant", "0002_passage_digest"),
    ]

    operations = [
        migrations.AddField(
            model_name="query",
            name="highlight",
            field=models.TextField(blank=True, help_text="The few words of the draft that answer."),
        ),
        migrations.AddField(
            model_name="query",
            name="history",
            field=models.JSONField(default=list, help_text="The conversation before the question."),
        ),
        migrations.AddField(
            model_name="query",
            name="related",
            field=models.JSONField(default=list, help_text="The sections offered with a refusal."),
        ),
        migrations.AddField(
            model_name="referencequestion",
            name="facts",
            field=models.JSONField(
                default=list, help_text="A draft must hold a phrase of each group."
            ),
        ),
    ]
