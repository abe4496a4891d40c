from django.apps import AppConfig


class ManualsConfig(AppConfig):
    name = "annotator.manuals"

    def ready(self) -> None:
        from .workbench import WORKBENCH

        WORKBENCH.register()
