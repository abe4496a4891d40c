"""All that the core needs to know about one kind of document."""

from dataclasses import dataclass

from annotator.documents.schema import SCHEMAS, Schema
from annotator.projects import exports, imports, jobs, predictions

from .procedure import PROCEDURES, Procedure


@dataclass(frozen=True)
class Workbench:
    kind: str  # of its documents
    schema: Schema  # their records, arrays and rules
    procedure: Procedure  # their phases, checks and comparison
    importing: imports.ImportHooks
    predicting: predictions.PredictionHooks
    formats: dict[str, exports.Format]
    job_kinds: dict[str, jobs.JobKind]

    def register(self) -> None:
        """Enters the workbench in each layer's own registry, since no layer may import one above it."""
        SCHEMAS[self.kind] = self.schema
        PROCEDURES[self.kind] = self.procedure
        imports.HOOKS[self.kind] = self.importing
        predictions.HOOKS[self.kind] = self.predicting
        exports.FORMATS.update(self.formats)
        jobs.KINDS.update(self.job_kinds)
