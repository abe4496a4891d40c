"""What the manuals workbench adds to the core."""

from annotator.projects.imports import ImportHooks
from annotator.projects.jobs import JobKind
from annotator.projects.predictions import PredictionHooks
from annotator.team.workbench import Workbench

from .assist import pose_search, step_proposal
from .exports import assembly, datasets, scoring
from .imports import importer
from .review.procedure import ManualProcedure
from .schema import ManualSchema

WORKBENCH = Workbench(
    kind="manual",
    schema=ManualSchema(),
    procedure=ManualProcedure(),
    importing=ImportHooks(importer.import_manuals, importer.clean_up),
    predicting=PredictionHooks(scoring.score, scoring.checked),
    formats=datasets.FORMATS | assembly.FORMATS,
    job_kinds={each.KIND: JobKind(each.run, is_interactive=True) for each in (pose_search, step_proposal)},
)
