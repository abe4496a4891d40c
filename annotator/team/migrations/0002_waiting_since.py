from typing import Any

from django.db import migrations
from django.db.models import Min


def note_waiting(apps: Any, schema_editor: Any) -> None:
    submitted = apps.get_model("team.Phase").objects.filter(status="submitted")
    for document, earliest in submitted.order_by().values_list("document").annotate(Min("submitted_at")):
        apps.get_model("documents.Document").objects.filter(pk=document).update(waiting_since=earliest)


class Migration(migrations.Migration):
    dependencies = [("team", "0001_initial"), ("documents", "0003_waiting_since")]

    operations = [migrations.RunPython(note_waiting, migrations.RunPython.noop)]
