from typing import Any

from django.db import migrations


def recolor_scans(apps: Any, schema_editor: Any) -> None:
    from annotator.scans.recoloring import recolor

    for folder, files in dict(apps.get_model("scans.Scan").objects.values_list("folder", "files")).items():
        recolor(folder, files)


class Migration(migrations.Migration):
    atomic = False  # it only rewrites files, and can be run again
    dependencies = [("scans", "0003_team_history")]

    operations = [migrations.RunPython(recolor_scans, migrations.RunPython.noop)]
