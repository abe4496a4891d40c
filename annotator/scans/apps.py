from django.apps import AppConfig


class ScansConfig(AppConfig):
    name = "annotator.scans"

    def ready(self) -> None:
        from .workbench import WORKBENCH

        WORKBENCH.register()
