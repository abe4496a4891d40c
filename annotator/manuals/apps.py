from django.apps import AppConfig


class ManualsConfig(AppConfig):
    name = "annotator.manuals"

    def ready(self) -> None:
        """Tells the core about this workbench."""
        from annotator.documents.schema import SCHEMAS
        from annotator.projects import predictions
        from annotator.projects.exports import FORMATS
        from annotator.projects.imports import WORKBENCHES, Workbench
        from annotator.projects.jobs import KINDS, JobKind
        from annotator.team.procedure import PROCEDURES

        from .assist import pose_search
        from .exports import datasets, scoring
        from .imports import importer
        from .review.procedure import ManualProcedure
        from .schema import ManualSchema

        PROCEDURES["manual"] = ManualProcedure()
        SCHEMAS["manual"] = ManualSchema()
        WORKBENCHES["manual"] = Workbench(importer.import_manuals, importer.clean_up)
        predictions.WORKBENCHES["manual"] = predictions.Workbench(scoring.score, scoring.checked)
        KINDS[pose_search.KIND] = JobKind(pose_search.run, is_interactive=True)
        FORMATS.update(datasets.FORMATS)
