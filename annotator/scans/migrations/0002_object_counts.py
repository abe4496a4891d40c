from collections import Counter
from typing import Any

from django.db import migrations, models


def count_objects(apps: Any, schema_editor: Any) -> None:
    labels = apps.get_model("documents.Record").objects.filter(kind="label", deleted=False)
    for scene in apps.get_model("scans.Scene").objects.all():
        named = labels.filter(document=scene.document_id).values_list("fields", flat=True)
        scene.object_counts = Counter(each["category"] for each in named if "parent" not in each)
        scene.save(update_fields=["object_counts"])


class Migration(migrations.Migration):
    dependencies = [("scans", "0001_initial"), ("documents", "0002_initial")]

    operations = [
        migrations.AddField("scene", "object_counts", models.JSONField(default=dict)),
        migrations.RunPython(count_objects, migrations.RunPython.noop),
    ]
