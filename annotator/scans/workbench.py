"""What the scans workbench adds to the core."""

from annotator.projects.imports import ImportHooks
from annotator.projects.jobs import JobKind
from annotator.projects.predictions import PredictionHooks
from annotator.team.workbench import Workbench

from . import refining
from .assist import tasks
from .captures import exports as capture_exports
from .captures import processing
from .categories import rename
from .exports import multiscan, points, scannet, scoring, simulators
from .imports import uploads
from .photos import album
from .photos import export as frames
from .review.procedure import ScanProcedure
from .schema import ScanSchema
from .tools import simulation

WORKBENCH = Workbench(
    kind="scan",
    schema=ScanSchema(),
    procedure=ScanProcedure(),
    importing=ImportHooks(uploads.import_scans, uploads.clean_up),
    predicting=PredictionHooks(scoring.score, scoring.checked, scannet.export_ids),
    formats=multiscan.FORMATS
    | capture_exports.FORMATS
    | simulators.FORMATS
    | points.FORMATS
    | frames.FORMATS,
    job_kinds={
        "renaming": JobKind(rename, can_stop_halfway=False),
        refining.KIND: refining.JOB,
        album.KIND: album.JOB,
        tasks.KIND: JobKind(tasks.run, is_interactive=True),
        simulation.KIND: JobKind(simulation.run_trial, is_interactive=True),
        processing.KIND: JobKind(processing.run_job, processing.clean_up),
    },
)
