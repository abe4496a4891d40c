from django.apps import AppConfig


class JoineryConfig(AppConfig):
    name = "annotator"

    def ready(self) -> None:
        from .core import lookups
        from .demo.project import build_demo
        from .projects.jobs import KINDS, JobKind

        lookups.install()
        KINDS["demo"] = JobKind(build_demo)
