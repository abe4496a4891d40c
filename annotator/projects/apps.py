from django.apps import AppConfig


class ProjectsConfig(AppConfig):
    name = "annotator.projects"

    def ready(self) -> None:
        from . import exports, imports, jobs, predictions

        jobs.KINDS.update({"import": imports.JOB, "export": exports.JOB, "predictions": predictions.JOB})
