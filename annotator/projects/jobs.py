"""Long work, with progress, a heartbeat, and a second try if its worker dies."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import DatabaseError, connection, transaction
from django.db.models import F
from django.utils import timezone
from django_tasks import task

from annotator.errors import Refused

from .models import Job
from .storage import delete_folder

logger = logging.getLogger(__name__)
HEARTBEAT_SECONDS = 0.5
DEAD_AFTER = timedelta(seconds=20)
MAX_ATTEMPTS = 2

Report = Callable[[float, str], None]


@dataclass(frozen=True)
class JobKind:
    # Returns the closing message, or raises Refused. It may fill `job.result`, and may be run twice.
    run: Callable[[Job, Report], str]
    clean_up: Callable[[Job], None] = lambda job: None  # after success and failure alike


KINDS: dict[str, JobKind] = {}  # each workbench adds its own


def start(job: Job) -> Job:
    with transaction.atomic():
        job.save()
        run_job.enqueue(str(job.id))
    return job


@task()
def run_job(job_id: str) -> None:
    claim = {"status": Job.Status.RUNNING, "attempts": F("attempts") + 1, "heartbeat_at": timezone.now()}
    if not Job.objects.filter(pk=job_id, status=Job.Status.QUEUED).update(**claim):
        return
    job = Job.objects.get(pk=job_id)
    try:
        with _heartbeat(job) as report:
            message = KINDS[job.kind].run(job, report)
    except Refused as refusal:
        _finish(job, Job.Status.FAILED, str(refusal))
    except Exception as error:
        logger.exception("Job %s failed", job.id)
        _finish(job, Job.Status.FAILED, explain(error))
    else:
        _finish(job, Job.Status.DONE, message)


def explain(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "The server ran out of memory."
    if isinstance(error, OSError) and error.strerror:
        return f"The server could not use its disk: {error.strerror}."
    return f"Joinery met an unexpected fault ({type(error).__name__}). The server's log has the details."


def recover_dead_jobs() -> None:
    dead = Job.objects.filter(status=Job.Status.RUNNING, heartbeat_at__lt=timezone.now() - DEAD_AFTER)
    for job in dead:
        if job.attempts >= MAX_ATTEMPTS:
            _finish(
                job, Job.Status.FAILED, "The worker stopped twice on this job. It may have run out of memory."
            )
        else:
            job.status, job.message = Job.Status.QUEUED, "The worker stopped. Trying again."
            start(job)


def _finish(job: Job, status: Job.Status, message: str) -> None:
    job.status, job.message, job.progress = status, message, 1
    if status == Job.Status.FAILED:
        delete_folder(job.folder)
    KINDS[job.kind].clean_up(job)
    job.save()


@contextmanager
def _heartbeat(job: Job) -> Iterator[Report]:
    latest: dict[str, Any] = {}
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(HEARTBEAT_SECONDS):
            with suppress(DatabaseError):  # the next beat may get through
                Job.objects.filter(pk=job.pk).update(heartbeat_at=timezone.now(), **latest)
        connection.close()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield lambda progress, message: latest.update(progress=progress, message=message)
    finally:
        finished.set()
        thread.join()
