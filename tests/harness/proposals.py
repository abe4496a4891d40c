"""Asking for a scan's proposals through the API, and accepting them as the browser does."""

import json


def ask(person, scan, **wanted):
    """The finished job."""
    job = person.ok("post", f"scans/{scan['id']}/proposals/", {"wanted": wanted})
    return person.ok("get", f"jobs/{job['id']}/")


def propose(person, scan, **wanted):
    before, job = person.snapshot(scan)["revision"], ask(person, scan, **wanted)
    assert job["status"] == "done", job
    assert person.snapshot(scan)["revision"] == before
    return json.loads(b"".join(person.get(f"/api/proposals/{job['id']}/").streaming_content))


def accept(person, scan, items):
    ops = [record for item in items for record in item["records"]]
    ops += [
        {"op": "paint", "array": "faces", "label": each["label"], "runs": each["runs"]}
        for item in items
        for each in item["paints"]
    ]
    return person.edit(scan, *ops, origin="machine")
