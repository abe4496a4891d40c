from django.apps import AppConfig


class TeamConfig(AppConfig):
    name = "annotator.team"

    def ready(self) -> None:
        from . import bin, bulk, releases, tracking  # noqa: F401  (they register job kinds and signal receivers)
