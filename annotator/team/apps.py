from django.apps import AppConfig


class TeamConfig(AppConfig):
    name = "annotator.team"

    def ready(self) -> None:
        from annotator.projects import jobs

        from . import bin, bulk, releases, tracking

        jobs.KINDS.update({"approval": bulk.APPROVAL_JOB, "release": releases.JOB} | bin.JOBS)
        tracking.connect()
