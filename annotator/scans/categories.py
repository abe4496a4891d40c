"""Renaming or merging a category across a project."""

from uuid import uuid4

from django.db import transaction

from annotator.documents.log import commit, locked
from annotator.documents.models import Record
from annotator.documents.patch import Op, Patch, Set
from annotator.errors import Refused
from annotator.projects import jobs, vocabulary
from annotator.projects.models import Job, Project, User
from annotator.team.models import Phase
from annotator.team.workflow import refresh_status
from annotator.words import counted


def start_renaming(project: Project, author: User, old: str, new: str) -> Job:
    new = vocabulary.tidy_name(new)
    if old == new:
        raise Refused("The two names are the same.")
    arguments = {"old": old, "new": new}
    return jobs.start(
        Job(project=project, author=author, kind="renaming", title=f"{old} to {new}", arguments=arguments)
    )


def rename(job: Job, report: jobs.Report) -> str:
    """What was approved stays approved, under the new name. A taken number becomes the next free one."""
    project, old, new = job.project, job.arguments["old"], job.arguments["new"]
    _rename_entry(project, old, new)
    labels = Record.objects.filter(
        document__project=project, kind="label", deleted=False, fields__category=old
    )
    scenes = list(project.documents.filter(pk__in=labels.values("document")))
    count = 0
    for done, scene in enumerate(scenes):
        report(done / len(scenes), f"Scene {done + 1} of {len(scenes)}")
        scans = list(scene.children.all())
        with locked(scene) as head:
            ops: list[Op] = [
                Set("label", row.uuid, {"category": new}) for row in labels.filter(document=scene)
            ]
            phases = list(Phase.objects.filter(document__parent=scene))
            entry = commit(scans[0], job.author, Patch(uuid4(), head, ops), imported=True)
            Phase.objects.bulk_update(phases, ["status", "submitted_at", "edited_revision"])
            for scan in scans:
                refresh_status(scan, entry.revision)
        count += len(ops)
    return f"Renamed {counted(count, 'label')}."


@transaction.atomic
def _rename_entry(project: Project, old: str, new: str) -> None:
    """The old name stays as a synonym, so that typing it still leads to the right one."""
    categories = {each.name: each for each in project.categories.all()}
    if gone := categories.pop(old, None):
        kept = categories.setdefault(new, gone)
        kept.name, kept.motions = new, gone.motions | kept.motions
        kept.parts = list(dict.fromkeys([*kept.parts, *gone.parts]))
        kept.synonyms = [name for name in dict.fromkeys([*kept.synonyms, *gone.synonyms, old]) if name != new]
        if kept is not gone:
            gone.delete()
        kept.save()
    for each in (each for each in categories.values() if old in each.parts):
        each.parts = list(dict.fromkeys(new if part == old else part for part in each.parts))
        each.motions = {new if part == old else part: motion for part, motion in each.motions.items()}
        each.save()
    vocabulary.mark_changed(project)
