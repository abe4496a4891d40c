"""Works out the new rows and fields from what an earlier version stored."""

import json
import zlib
from collections import defaultdict
from datetime import timedelta
from typing import Any

from django.db import migrations
from django.db.models import F, Q
from django.utils import timezone


def credit_verdicts(apps: Any, schema_editor: Any) -> None:
    """Who submitted was not kept, so earlier verdicts stay with the assignee."""
    phases = apps.get_model("team.Phase").objects
    phases.filter(status="submitted").update(submitter=F("assignee"))
    for phase in phases.filter(Q(approvals__gt=0) | Q(returns__gt=0)).exclude(assignee=None):
        effort, _ = phase.efforts.get_or_create(
            user_id=phase.assignee_id, defaults={"last_at": phase.submitted_at or timezone.now()}
        )
        effort.approvals, effort.returns = phase.approvals, phase.returns
        effort.save()
    to_do = phases.filter(status__in=("open", "returned"), assignee__is_superuser=False)
    kept = to_do.filter(assignee__memberships__project=F("document__project"))
    phases.filter(pk__in=list(to_do.exclude(pk__in=kept.values("pk")).values_list("pk", flat=True))).update(
        assignee=None
    )


def expire_sign_in_links(apps: Any, schema_editor: Any) -> None:
    """Nothing says who made them, or whether they were for a new password."""
    apps.get_model("projects.Link").objects.exclude(user=None).update(expires_at=timezone.now())


def note_renamings(apps: Any, schema_editor: Any) -> None:
    """They renamed objects and parts alike."""
    for job in (
        apps.get_model("projects.Job").objects.filter(kind="renaming", status="done").order_by("created_at")
    ):
        for of_parts in (False, True):
            job.project.renamings.create(of_parts=of_parts, finished_at=job.created_at, **job.arguments)


def follow_moved_scans(apps: Any, schema_editor: Any) -> None:
    """A move made a new scan on the same folder, and left the second opinions with the deleted one."""
    scans = apps.get_model("scans.Scan").objects
    for copy in scans.filter(document__original__deleted_at__isnull=False):
        latest = scans.filter(folder=copy.folder, document__original=None).latest("pk")
        apps.get_model("documents.Document").objects.filter(pk=copy.document_id).update(
            original=latest.document_id
        )


def note_archives(apps: Any, schema_editor: Any) -> None:
    """Also recalls those that hold faces which have been marked private since."""
    Archive, ArchivedDocument = (
        apps.get_model("projects.Archive"),
        apps.get_model("projects.ArchivedDocument"),
    )
    for project in apps.get_model("projects.Project").objects.all():
        jobs = project.jobs.filter(kind__in=("export", "release"), status="done")
        if not jobs.exists():
            continue
        folders, documents, marked_at = {}, {}, defaultdict[Any, list](list)
        for scan in (
            apps.get_model("scans.Scan")
            .objects.filter(scene__project=project)
            .select_related("scene", "document")
            .order_by("pk")
        ):
            if scan.scene.number is not None:
                folders[f"scene_{scan.scene.number:05d}_{scan.number:02d}"] = scan.folder
                documents[scan.folder] = scan.document_id
            marked_at[scan.folder] += _times_of_marks(scan.document)
        for job in jobs:
            names = job.result.get("exported", [])
            held = {documents[folders[name]] for name in names if name in folders}
            if any("/" in name for name in names):  # a manual's name can change, so any may be meant
                held |= set(
                    project.documents.filter(kind="manual", created_at__lt=job.created_at).values_list(
                        "pk", flat=True
                    )
                )
            marked = [
                name for name in names if any(at > job.created_at for at in marked_at[folders.get(name)])
            ]
            archive = Archive.objects.create(
                job=job,
                status="available" if not marked else "withheld" if job.kind == "release" else "deleted",
                reason=" ".join(
                    f"Faces of {name} were marked private after it was built." for name in marked
                ),
                expires_at=None if job.kind == "release" else timezone.now() + timedelta(days=30),
            )
            ArchivedDocument.objects.bulk_create(
                ArchivedDocument(archive=archive, document_id=each) for each in held
            )


def _times_of_marks(document: Any) -> list[Any]:
    """Marks on a second opinion were never applied, so they count as made now."""
    if not document.chunks.filter(array="private").exists():
        return []
    return [
        timezone.now() if document.original_id else at
        for at, effects in document.entries.exclude(origin="import")
        .values_list("created_at", "effects")
        .iterator()
        if any(op.get("array") == "private" and op["label"] for op in json.loads(zlib.decompress(effects)))
    ]


class Migration(migrations.Migration):
    dependencies = [
        ("team", "0003_team_history"),
        ("documents", "0004_team_history"),
        ("projects", "0002_team_history"),
        ("scans", "0003_team_history"),
    ]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (credit_verdicts, expire_sign_in_links, note_renamings, follow_moved_scans, note_archives)
    ]
