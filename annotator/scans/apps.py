from django.apps import AppConfig


class ScansConfig(AppConfig):
    name = "annotator.scans"

    def ready(self) -> None:
        """Tells the core about this workbench."""
        from annotator.documents.schema import SCHEMAS
        from annotator.projects import predictions
        from annotator.projects.exports import FORMATS
        from annotator.projects.imports import WORKBENCHES, Workbench
        from annotator.projects.jobs import KINDS, JobKind
        from annotator.team.procedure import PROCEDURES

        from .assist import tasks
        from .captures import exports as capture_exports
        from .captures import processing
        from .categories import rename
        from .exports import multiscan, points, scoring, simulators
        from .imports import uploads
        from .review.procedure import ScanProcedure
        from .schema import ScanSchema

        PROCEDURES["scan"] = ScanProcedure()
        KINDS["renaming"] = JobKind(rename, can_stop_halfway=False)
        SCHEMAS["scan"] = ScanSchema()
        WORKBENCHES["scan"] = Workbench(uploads.import_scans, uploads.clean_up)
        KINDS[tasks.KIND] = JobKind(tasks.run, is_interactive=True)
        KINDS[processing.KIND] = JobKind(processing.run_job, processing.clean_up)
        predictions.WORKBENCHES["scan"] = predictions.Workbench(scoring.score, scoring.checked)
        FORMATS.update(multiscan.FORMATS | capture_exports.FORMATS | simulators.FORMATS | points.FORMATS)
