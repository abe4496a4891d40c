"""Approving all of a project's imported work."""

from django.db.models import Exists, OuterRef

from annotator.documents.models import Entry
from annotator.errors import Refused
from annotator.projects import jobs
from annotator.projects.models import Job

from .dashboard import dataset_of
from .workflow import approve


def _approve_imported(job: Job, report: jobs.Report) -> str:
    """Those that came with labels, that nobody has edited, and that nobody has judged."""
    assert job.author
    edits = Entry.objects.filter(document=OuterRef("pk")).exclude(origin="import")
    documents = list(dataset_of(job.project).filter(~Exists(edits), status="open", progress__gt=0))
    if not documents:
        raise Refused("There is no imported work that is unedited and still open.")
    for done, document in enumerate(documents):
        report(done / len(documents), f"Approved {done} of {len(documents)}")
        approve(document, job.author, None, document.revision)
    return f"Approved {len(documents)}."


jobs.KINDS["approval"] = jobs.JobKind(_approve_imported)
