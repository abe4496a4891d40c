from typing import Any

from django.db import migrations, models


def fill_homes(apps: Any, schema_editor: Any) -> None:
    apps.get_model("scans.Scan").objects.update(home=models.F("folder"))


class Migration(migrations.Migration):
    dependencies = [("scans", "0004_recolor_gltf")]

    operations = [
        migrations.AlterField("scan", "folder", models.CharField(db_index=True, max_length=150)),
        migrations.AddField(
            "scan",
            "home",
            models.CharField(db_index=True, default="", max_length=100),
            preserve_default=False,
        ),
        migrations.RunPython(fill_homes, migrations.RunPython.noop),
    ]
