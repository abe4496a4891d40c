from django.apps import AppConfig


class ScansConfig(AppConfig):
    name = "annotator.scans"

    def ready(self) -> None:
        """Tells the core about this workbench."""
        from annotator.documents.schema import SCHEMAS
        from annotator.projects.exports import FORMATS
        from annotator.projects.imports import WORKBENCHES, Workbench
        from annotator.projects.jobs import KINDS, JobKind

        from . import exports, motion_exports, uploads
        from .assist import tasks
        from .schema import ScanSchema

        SCHEMAS["scan"] = ScanSchema()
        WORKBENCHES["scan"] = Workbench(uploads.import_scans, uploads.clean_up)
        KINDS[tasks.KIND] = JobKind(tasks.run)
        FORMATS.update(exports.FORMATS | motion_exports.FORMATS)
