from django.apps import AppConfig


class ScansConfig(AppConfig):
    name = "annotator.scans"

    def ready(self) -> None:
        """Tells the core about this workbench."""
        from annotator.documents.schema import SCHEMAS
        from annotator.projects.exports import FORMATS
        from annotator.projects.jobs import KINDS, JobKind

        from . import exports, uploads
        from .schema import ScanSchema

        SCHEMAS["scan"] = ScanSchema()
        KINDS["import"] = JobKind(uploads.run_import, uploads.clean_up)
        FORMATS.update(exports.FORMATS)
