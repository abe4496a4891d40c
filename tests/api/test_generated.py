"""Requests that Schemathesis makes from the OpenAPI schema, valid and not, on real documents."""

import json
import logging
import re
from itertools import cycle
from urllib.parse import urlencode

import pytest
import schemathesis
from django.db import transaction
from drf_spectacular.generators import SchemaGenerator
from hypothesis import Phase, given, settings

from tests.harness.fuzzing import EFFORT
from tests.harness.installation import CABINET, annotate
from tests.harness.manuals import stool

UUID = re.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
SHARDS = 2


@pytest.mark.parametrize("shard", range(SHARDS))
def test_no_request_makes_the_server_fail(lab, shard, caplog):
    scan = lab.admin.import_scan(CABINET)
    annotate(lab.admin, scan)
    job = lab.admin.upload(stool(True))
    manual = lab.admin.ok("get", f"manuals/{job['result']['manuals'][0]}/")
    ids = {"projects": lab.project.pk, "scans": scan["id"], "manuals": manual["id"], "jobs": job["id"]}
    ids |= {"scenes": scan["scene"], "documents": scan["document"]}
    ids["memberships"] = lab.colleague.user.memberships.get().pk
    ids["fields"] = lab.project.fields.create(key="note", name="note", type="text").pk
    known = {
        is_manual: cycle(sorted({op["id"] for op in lab.admin.snapshot(owner)["ops"] if "id" in op}))
        for is_manual, owner in enumerate((scan, manual))
    }
    schema = schemathesis.openapi.from_dict(json.loads(json.dumps(SchemaGenerator().get_schema(public=True))))
    faults, statuses = [], set()

    def send(case):
        collection = case.path.split("/")[2]
        values = dict(case.path_parameters or {}) | ({"id": ids[collection]} if collection in ids else {})
        path = re.sub(r"{(\w+)}", lambda name: str(values.get(name[1], 0)), case.path)
        body = json.dumps(case.body, default=lambda _: None)
        # Made-up ids would all be refused at the door.
        body = UUID.sub(lambda _: next(known[collection == "manuals"]), body)
        query = urlencode(case.query or {}, doseq=True, errors="replace")
        with transaction.atomic():
            response = lab.admin.generic(case.method, f"{path}?{query}", body, "application/json")
            transaction.set_rollback(True)
        statuses.add(response.status_code)
        if response.status_code >= 500 or any(each.levelno >= logging.ERROR for each in caplog.records):
            faults.append((case.method, path, query, body[:600], caplog.text[-1500:]))
        caplog.clear()

    lab.admin.raise_request_exception = False
    for found in list(schema.get_all_operations())[shard::SHARDS]:
        operation = found.ok()
        modes = list(schemathesis.GenerationMode)[: 1 + bool(operation.body or operation.query)]
        for mode in modes:
            cases = operation.as_strategy(generation_mode=mode)
            settings(max_examples=3 * EFFORT, phases=[Phase.generate])(given(cases)(send))()
    assert not faults, "\n\n".join("\n".join(fault) for fault in faults[:12])
    assert {200, 400} <= statuses
