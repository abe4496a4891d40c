from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("documents", "0002_initial")]

    operations = [
        migrations.AddField("document", "waiting_since", models.DateTimeField(null=True)),
    ]
