"""Long work, with progress, a heartbeat, and a second try if its worker dies."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import InterfaceError, OperationalError, close_old_connections, connection
from django.db.models import F, Q
from django.utils import timezone
from django_tasks import task

from annotator.errors import Refused

from .models import Job
from .storage import delete_folder

logger = logging.getLogger(__name__)
PROGRESS_SECONDS = 0.5
DEAD_AFTER = timedelta(seconds=10)
MAX_ATTEMPTS = 2

Report = Callable[[float, str], None]


@dataclass(frozen=True)
class JobKind:
    # Returns the closing message, or raises Refused. It may fill `job.result`, and may be run twice.
    run: Callable[[Job, Report], str]
    clean_up: Callable[[Job], None] = lambda job: None  # after success and failure alike


KINDS: dict[str, JobKind] = {}  # each workbench adds its own


worker_name = ""  # of this process, where it is a worker


def start(job: Job) -> Job:
    """Call it outside any transaction, so that a worker can see the job at once."""
    job.save()
    wake_a_worker()
    return job


def wake_a_worker() -> None:
    """The jobs' rows are the queue, so a call that fails or is lost only delays them."""
    try:
        run_waiting_jobs.enqueue()
    except Exception as error:
        logger.warning("Could not wake a worker: %s", error)


@task()
def run_waiting_jobs() -> None:
    waiting = Job.objects.filter(status=Job.Status.QUEUED).order_by("created_at")
    if worker_name:
        close_old_connections()
    while job := waiting.first():
        claim = {"worker": worker_name, "attempts": F("attempts") + 1, "heartbeat_at": timezone.now()}
        if waiting.filter(pk=job.pk).update(status=Job.Status.RUNNING, **claim):
            job.refresh_from_db()
            _run(job)


def _run(job: Job) -> None:
    logger.info("Job %s (%s) started", job.id, job.kind)
    try:
        with _progress(job) as report:
            outcome = Job.Status.DONE, KINDS[job.kind].run(job, report)
    except Refused as refusal:
        outcome = Job.Status.FAILED, str(refusal)
    except Exception as error:
        logger.exception("Job %s failed", job.id)
        outcome = Job.Status.FAILED, explain(error)
    while True:  # until the database is back, or has room: else the job would be running for ever
        try:
            return _finish(job, *outcome)
        except (InterfaceError, OperationalError):
            connection.close()
            time.sleep(1)


def explain(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "The server ran out of memory."
    if isinstance(error, InterfaceError | OperationalError):
        return "The server could not use its database, which may be down or full."
    if isinstance(error, OSError) and error.strerror:
        return f"The server could not use its disk: {error.strerror}."
    return f"Joinery met an unexpected fault ({type(error).__name__}). The server's log has the details."


def vouch_for(workers: list[str]) -> int:
    """Marks the jobs of these live workers as alive, and counts them."""
    running = Job.objects.filter(status=Job.Status.RUNNING, worker__in=workers)
    return running.exists() and running.update(heartbeat_at=timezone.now())


def recover(dead_workers: Collection[str] = (), silent_too: bool = True) -> None:
    """Tries again, or fails, the jobs of dead workers, and those that nobody has vouched for lately."""
    lost = Q(worker__in=dead_workers)
    if silent_too:
        lost |= Q(heartbeat_at__lt=timezone.now() - DEAD_AFTER)
    dead = Job.objects.filter(lost, status=Job.Status.RUNNING)
    for job in dead:
        if job.attempts >= MAX_ATTEMPTS:
            _finish(job, Job.Status.FAILED, "The worker stopped twice on it. It may have run out of memory.")
        elif dead.filter(pk=job.pk).update(status=Job.Status.QUEUED, message="Interrupted. Trying again."):
            logger.warning("Job %s lost its worker, and is tried again", job.id)
            wake_a_worker()


def _finish(job: Job, status: Job.Status, message: str) -> None:
    job.status, job.message, job.progress = status, message, 1
    try:
        if status == Job.Status.FAILED:
            delete_folder(job.folder)
        KINDS[job.kind].clean_up(job)
    except Exception as error:
        logger.warning("Could not clean up after job %s: %s", job.id, error)
    job.save()
    logger.info("Job %s (%s) %s: %r", job.id, job.kind, status, message)


@contextmanager
def _progress(job: Job) -> Iterator[Report]:
    """Reports are stored by a thread, since the job may be inside a transaction."""
    latest: dict[str, Any] = {}
    finished = threading.Event()

    def store() -> None:
        stored: dict[str, Any] = {}
        while not finished.wait(PROGRESS_SECONDS):
            try:
                if (now := dict(latest)) != stored:
                    Job.objects.filter(pk=job.pk).update(**now)
                    stored = now
            except (InterfaceError, OperationalError):
                connection.close()  # the next try may get through
        connection.close()

    thread = threading.Thread(target=store, daemon=True)
    thread.start()
    try:
        yield lambda progress, message: latest.update(progress=progress, message=message)
    finally:
        finished.set()
        thread.join()
