"""Long work, with progress, a heartbeat, and a second try if its worker dies.

Django's tasks are the queue: each job is one, which names the job's row. The row holds progress and result,
and lets a job be queued again when its task was lost with Redis or with a worker.
"""

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError, close_old_connections, connection
from django.db.models import F, Q, QuerySet
from django.tasks import task
from django.utils import timezone

from annotator.core.errors import Refused

from .models import Job
from .storage import delete_folder

logger = logging.getLogger(__name__)
PROGRESS_SECONDS = 0.5
DEAD_AFTER = timedelta(seconds=10)
LOST_AFTER = timedelta(seconds=3)  # how long a task can wait while a worker for it is idle
MAX_ATTEMPTS = 2
# The backlog takes the jobs of someone who has one under way, so that their batch holds up nobody else.
INTERACTIVE, DEFAULT, BACKLOG = QUEUES = settings.JOB_QUEUES
ACTIVE = (Job.Status.QUEUED, Job.Status.RUNNING)
WAITING, CANCELLED = "Waiting for a free worker.", "Cancelled."

Report = Callable[[float, str], None]  # it raises Cancelled once the job has been cancelled


class Cancelled(BaseException):
    """No Exception, so that it passes the handlers that let an import go on with its next file."""


@dataclass(frozen=True)
class JobKind:
    # Returns the closing message, or raises Refused. It may fill `job.result`, and may be run twice.
    run: Callable[[Job, Report], str]
    clean_up: Callable[[Job], None] = lambda job: None  # after success and failure alike
    is_interactive: bool = False  # someone waits for it in a workspace
    can_stop_halfway: bool = True


KINDS: dict[str, JobKind] = {}  # each workbench adds its own


worker_name = ""  # of this process, where it is a worker


def start(job: Job) -> Job:
    """Call it outside any transaction, so that a worker can see the job at once."""
    others = Job.objects.filter(author=job.author_id, status__in=ACTIVE).exclude(queue=INTERACTIVE)
    if KINDS[job.kind].is_interactive:
        job.queue = INTERACTIVE
    elif others.exclude(pk=job.pk).exists():
        job.queue = BACKLOG
    job.message, job.enqueued_at = WAITING, timezone.now()
    if job._state.adding:
        job.save()
    else:
        job.save(update_fields=["queue", "message", "enqueued_at"])
    _enqueue(job)
    return job


def _enqueue(job: Job) -> None:
    """A call that fails or is lost only delays the job, until `requeue_lost`."""
    try:
        # RQ has no priorities: its workers go through their queues in order.
        priority = -QUEUES.index(job.queue) if run_job.get_backend().supports_priority else 0
        run_job.using(queue_name=job.queue, priority=priority).enqueue(str(job.pk))
    except Exception as error:
        logger.warning("Could not queue job %s: %s", job.pk, error)


def requeue_lost(idle_queues: Collection[str]) -> None:
    """A job that waits while a worker for its queue is idle has no task. A second task would do no harm."""
    overdue = Q(enqueued_at=None) | Q(enqueued_at__lt=timezone.now() - LOST_AFTER)
    lost = Job.objects.filter(overdue, status=Job.Status.QUEUED, queue__in=idle_queues)
    for job in lost.order_by("created_at"):
        lost.filter(pk=job.pk).update(enqueued_at=timezone.now())
        _enqueue(job)


def cancel(job: Job) -> None:
    """A waiting job ends at once, and a running one when it next reports. What it has finished stays."""
    row = Job.objects.filter(pk=job.pk)
    stoppable = row if KINDS[job.kind].can_stop_halfway else row.filter(attempts=0)
    if stoppable.filter(status=Job.Status.QUEUED).update(status=Job.Status.FAILED, is_cancelled=True):
        fail(job, CANCELLED)
    elif not stoppable.filter(status=Job.Status.RUNNING).update(is_cancelled=True):
        raise Refused(
            "It has ended already." if job.status not in ACTIVE else "It cannot be stopped halfway."
        )


def discard(jobs: QuerySet[Job]) -> None:
    """Deletes jobs with their files. One that is running is only cancelled, since it may be writing."""
    for job in jobs:
        row = Job.objects.filter(pk=job.pk)
        # One update, so that no worker can claim the job in between.
        if row.exclude(status=Job.Status.RUNNING).update(status=Job.Status.FAILED):
            delete_folder(job.folder)
            row.delete()
        else:
            row.update(is_cancelled=True)


@task()
def run_job(job_id: str) -> None:
    if worker_name:
        close_old_connections()
    claim = {"worker": worker_name, "attempts": F("attempts") + 1, "heartbeat_at": timezone.now()}
    waiting = Job.objects.filter(pk=job_id, status=Job.Status.QUEUED)
    if waiting.update(status=Job.Status.RUNNING, message="Starting.", **claim):
        _run(Job.objects.get(pk=job_id))


def _run(job: Job) -> None:
    logger.info("Job %s (%s) started", job.id, job.kind)
    try:
        with _progress(job) as report:
            outcome = Job.Status.DONE, KINDS[job.kind].run(job, report)
    except Cancelled:
        outcome = Job.Status.FAILED, CANCELLED
    except Refused as refusal:
        outcome = Job.Status.FAILED, str(refusal)
    except Exception as error:
        logger.exception("Job %s failed", job.id)
        outcome = Job.Status.FAILED, explain(error)
    while True:  # until the database is back, or has room: else the job would be running for ever
        try:
            return _finish(job, *outcome)
        except InterfaceError, OperationalError:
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


def vouch_for(workers: list[str]) -> set[str]:
    """Marks the jobs of these live workers as alive, and gives the workers that have one."""
    running = Job.objects.filter(status=Job.Status.RUNNING, worker__in=workers)
    if busy := set(running.values_list("worker", flat=True)):
        running.update(heartbeat_at=timezone.now())
    return busy


def recover(dead_workers: Collection[str] = (), silent_too: bool = True) -> None:
    """Tries again, or fails, the jobs of dead workers, and those that nobody has vouched for lately."""
    lost = Q(worker__in=dead_workers)
    if silent_too:
        lost |= Q(heartbeat_at__lt=timezone.now() - DEAD_AFTER)
    dead = Job.objects.filter(lost, status=Job.Status.RUNNING)
    again = {"message": "Interrupted. Trying again.", "enqueued_at": timezone.now()}
    for job in dead:
        if job.is_cancelled:
            fail(job, CANCELLED)
        elif job.attempts >= MAX_ATTEMPTS:
            fail(job, "The worker stopped twice on it. It may have run out of memory.")
        elif dead.filter(pk=job.pk).update(status=Job.Status.QUEUED, **again):
            logger.warning("Job %s lost its worker, and is tried again", job.id)
            _enqueue(job)


def fail(job: Job, message: str) -> None:
    """Ends a job that no worker has."""
    _finish(job, Job.Status.FAILED, message)


def _finish(job: Job, status: Job.Status, message: str) -> None:
    job.status, job.message, job.progress = status, message, 1
    try:
        if status == Job.Status.FAILED:
            delete_folder(job.folder)
        KINDS[job.kind].clean_up(job)
    except Exception as error:
        logger.warning("Could not clean up after job %s: %s", job.id, error)
    # Not `save`, which would bring back a row that has been deleted meanwhile.
    Job.objects.filter(pk=job.pk).update(
        status=status, message=message, progress=1, result=job.result, is_cancelled=message == CANCELLED
    )
    logger.info("Job %s (%s) %s: %r", job.id, job.kind, status, message)


@contextmanager
def _progress(job: Job) -> Iterator[Report]:
    """A thread stores the reports and looks for a cancellation, since the job may be inside a transaction."""
    latest: dict[str, Any] = {}
    finished, cancelled = threading.Event(), threading.Event()

    def exchange() -> None:
        stored: dict[str, Any] = {}
        row = Job.objects.filter(pk=job.pk)
        while not finished.wait(PROGRESS_SECONDS):
            try:
                if (now := dict(latest)) != stored:
                    row.update(**now)
                    stored = now
                if row.filter(is_cancelled=True).exists():
                    cancelled.set()
            except InterfaceError, OperationalError:
                connection.close()  # the next try may get through
        connection.close()

    def report(progress: float, message: str) -> None:
        if cancelled.is_set():
            raise Cancelled
        latest.update(progress=progress, message=message)

    thread = threading.Thread(target=exchange, daemon=True)
    thread.start()
    try:
        yield report
    finally:
        finished.set()
        thread.join()
