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

        from . import autoposing, exports, importing, scoring
        from .procedure import ManualProcedure
        from .schema import ManualSchema

        PROCEDURES["manual"] = ManualProcedure()
        SCHEMAS["manual"] = ManualSchema()
        WORKBENCHES["manual"] = Workbench(importing.import_manuals, importing.clean_up)
        predictions.WORKBENCHES["manual"] = predictions.Workbench(scoring.score, scoring.checked)
        KINDS[autoposing.KIND] = JobKind(autoposing.run, is_interactive=True)
        FORMATS.update(exports.FORMATS)
