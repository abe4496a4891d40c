"""What the manuals workbench adds to the core."""

from annotator.projects.imports import ImportHooks
from annotator.projects.jobs import JobKind
from annotator.projects.predictions import PredictionHooks
from annotator.team.workbench import Workbench

from .assist import pose_search
from .exports import datasets, scoring
from .imports import importer
from .review.procedure import ManualProcedure
from .schema import ManualSchema

WORKBENCH = Workbench(
    kind="manual",
    schema=ManualSchema(),
    procedure=ManualProcedure(),
    importing=ImportHooks(importer.import_manuals, importer.clean_up),
    predicting=PredictionHooks(scoring.score, scoring.checked),
    formats=datasets.FORMATS,
    job_kinds={pose_search.KIND: JobKind(pose_search.run, is_interactive=True)},
)
