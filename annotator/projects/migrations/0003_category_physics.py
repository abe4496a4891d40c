from django.db import migrations, models

FIELDS = ("density", "friction", "joint_damping", "joint_friction")


class Migration(migrations.Migration):
    dependencies = [("projects", "0002_team_history")]

    operations = [migrations.AddField("category", name, models.FloatField(null=True)) for name in FIELDS]
