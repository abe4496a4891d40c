"""The life of a worker process."""

import os
from collections.abc import Callable

from django.conf import settings
from django.core.management import call_command
from filelock import FileLock

from annotator.projects import jobs

from .children import NAME, end_with_parent


def work(queues: list[str], niceness: int, prepare: Callable[[], None] = lambda: None) -> None:
    """Runs the jobs of these queues until the parent process ends. `niceness` lets edits be saved first."""
    end_with_parent()
    jobs.worker_name = os.environ[NAME]
    if hasattr(os, "nice"):
        os.nice(niceness)
    if settings.WARMS_UP:
        with FileLock(settings.DATA_DIR / "warming.lock"):  # one compiles, and the others load its kernels
            prepare()
    if settings.REDIS_URL:
        from django_rq import get_worker

        # It does not fork, so compiled kernels and cached meshes outlive each job.
        worker = get_worker(*queues, worker_class="rq.SimpleWorker", job_class="django_tasks_rq.Job")
        worker.max_connection_wait_time = 2
        worker.work(logging_level="WARNING")
    else:
        options = {"startup_delay": False, "reload": False, "verbosity": 0, "skip_checks": True}
        call_command("db_worker", queue_name=",".join(queues), interval=0.1, **options)
