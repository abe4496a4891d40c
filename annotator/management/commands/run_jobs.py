import os
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, call_command

from annotator.hosting.children import NAME, end_with_parent
from annotator.projects import jobs
from annotator.scans.warming import warm_import


class Command(BaseCommand):
    help = "One worker process. `serve` and `worker` start these."
    requires_system_checks: list[str] = []

    def handle(self, **_: Any) -> None:
        end_with_parent()
        jobs.worker_name = os.environ[NAME]
        if hasattr(os, "nice"):
            os.nice(5)  # saving an edit comes before any job
        warm_import()
        if settings.REDIS_URL:
            from django_rq import get_worker

            # It does not fork, so compiled kernels and cached meshes outlive each job.
            worker = get_worker(worker_class="rq.SimpleWorker", job_class="django_tasks_rq.Job")
            worker.max_connection_wait_time = 2
            worker.work(logging_level="WARNING")
        else:
            options = {"startup_delay": False, "reload": False, "verbosity": 0, "skip_checks": True}
            call_command("db_worker", interval=0.1, **options)
