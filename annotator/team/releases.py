"""An export that is named and frozen, with a manifest and checksums."""

import hashlib
import json
from collections import Counter
from importlib.metadata import version
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction

from annotator.core.errors import Refused
from annotator.documents.authorship import machine_made
from annotator.documents.reading import read_state
from annotator.projects import archives, jobs
from annotator.projects.exports import Export, Files, export_for
from annotator.projects.models import Job, Project, User, lock_project

from .models import Release
from .procedure import PROCEDURES


def start_release(
    project: Project, author: User, name: str, format: str, include_unapproved: bool, every: int | None = None
) -> Job:
    with transaction.atomic():
        lock_project(project)
        project.releases.filter(name=name, job__status=Job.Status.FAILED).delete()
        if project.releases.filter(name=name).exists():
            raise Refused(f'There is a release "{name}" already, and a release never changes.')
        arguments = {"name": name, "format": format, "include_unapproved": include_unapproved, "every": every}
        job = Job.objects.create(
            project=project, author=author, kind="release", title=name, arguments=arguments
        )
        Release.objects.create(project=project, name=name, job=job)
    return jobs.start(job)


def _run(job: Job, report: jobs.Report) -> str:
    archive = archives.begin(job, expires=False)
    export = export_for(job, report, archive)
    manifest: dict[str, Any] = {}

    def files() -> Files:
        digests: dict[str, Any] = {}
        for name, data in export.files():
            digests.setdefault(name, hashlib.sha256()).update(data)
            yield name, data
        manifest.update(_manifest(job, export))
        text = json.dumps(manifest, indent=2).encode()
        digests["manifest.json"] = hashlib.sha256(text)
        yield "manifest.json", text
        yield (
            "SHA256SUMS",
            "".join(f"{each.hexdigest()}  {name}\n" for name, each in digests.items()).encode(),
        )

    archives.store(archive, files())
    with default_storage.open(archive.file) as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    job.result = export.outcome() | {key: manifest[key] for key in ("statistics", "splits", "machine_made")}
    job.result |= {"sha256": digest, "bytes": default_storage.size(archive.file)}
    return export.summary()


def _manifest(job: Job, export: Export) -> dict[str, Any]:
    totals, made, documents = Counter[str](), Counter[str](), []
    for name in export.exported:
        row, revision = export.taken[name]
        state = read_state(row.document, revision)
        procedure = PROCEDURES[row.document.kind]
        counts = procedure.statistics(state)
        machine = machine_made(row.document, state, procedure.suggested_records(state))
        totals.update(counts)
        made.update(machine.counts)
        about = {"id": name, "revision": revision, "approved": revision == row.document.approved_revision}
        about["approved"] |= row.document.status == "approved"
        about |= {"split": export.split_of(row), "source": row.source, "licence": row.licence}
        documents.append(about | {"statistics": counts, "machine_made": _shares(machine.counts)})
    return {
        "name": job.arguments["name"],
        "project": job.project.name,
        "format": export.format,
        "created": job.created_at.isoformat(timespec="seconds"),
        "joinery": version("joinery-annotator"),
        "statistics": dict(totals),
        "splits": dict(Counter(each["split"] for each in documents)),
        "machine_made": _shares(made),
        "documents": documents,
        "left_out": export.left_out,
        "notices": export.notices,
    }


def _shares(counts: dict[str, int]) -> dict[str, float]:
    return {
        what: round(counts[f"machine {what}"] / max(counts[what], 1), 4) for what in ("elements", "records")
    }


JOB = jobs.JobKind(_run)
