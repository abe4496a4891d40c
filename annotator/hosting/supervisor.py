"""Keeps workers running, and their jobs from being lost with them."""

import logging
import time
from collections.abc import Iterable
from datetime import timedelta
from itertools import count
from pathlib import Path

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.db import connection
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from annotator.projects import archives, jobs
from annotator.projects.models import Link, SignInAttempt

from .children import Child

logger = logging.getLogger(__name__)
ROUNDS_BETWEEN_TIDYING = 3600
# After an outage every heartbeat is old, so other machines get time to vouch for their jobs.
ROUNDS_OF_GRACE = 5


def supervise(worker_count: int, others: Iterable[Child] = ()) -> None:
    """Never returns. It vouches for its workers, since a job's own threads stall inside long native calls."""
    workers = {Child("run_jobs"): jobs.QUEUES for _ in range(worker_count)}
    if workers:
        workers[Child("run_interactive_jobs")] = [jobs.INTERACTIVE]
    dead, good_rounds = set[str](), 0
    for turn in count(1):
        time.sleep(1)
        try:
            for child in others:
                child.revive()
            dead |= {name for worker in workers if (name := worker.revive())}
            busy = jobs.vouch_for([worker.name for worker in workers])
            jobs.recover(dead, silent_too=good_rounds >= ROUNDS_OF_GRACE)
            dead.clear()
            jobs.requeue_lost({queue for each in workers if each.name not in busy for queue in workers[each]})
            if turn % ROUNDS_BETWEEN_TIDYING == 1:
                _tidy()
            good_rounds += 1
        except Exception as error:
            if good_rounds:
                logger.error("Cannot look after jobs: %s", error)
            good_rounds = 0
            connection.close()


def _tidy() -> None:
    yesterday = timezone.now() - timedelta(days=1)
    SessionStore.clear_expired()
    Link.objects.filter(expires_at__lt=yesterday).delete()
    archives.delete_stale_files()
    SignInAttempt.objects.filter(at__lt=yesterday).delete()
    DBTaskResult.objects.filter(enqueued_at__lt=yesterday).delete()
    for path in Path(settings.FILE_UPLOAD_TEMP_DIR).iterdir():  # uploads that a killed process was receiving
        if path.stat().st_mtime < yesterday.timestamp():
            path.unlink()
