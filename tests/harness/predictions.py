"""A model's files, and what the server makes of them."""

import json

from django.core.files.uploadedfile import SimpleUploadedFile


def send(person, files, action="score", **fields):
    """The finished job. A value that is not bytes or text is sent as JSON."""
    texts = (each if isinstance(each, bytes | str) else json.dumps(each) for each in files.values())
    parts = [SimpleUploadedFile("file", each.encode() if isinstance(each, str) else each) for each in texts]
    body = {"files": parts, "paths": list(files), "action": action, "include_unapproved": True} | fields
    job = person.ok("post", f"projects/{person.project.pk}/predictions/", body, format="multipart")
    return person.ok("get", f"jobs/{job['id']}/")


def tables_in(result):
    return {
        table["title"]: {row["name"]: row["values"] for row in table["rows"]} for table in result["tables"]
    }


def scores(person, files, **fields):
    job = send(person, files, **fields)
    assert job["status"] == "done", job
    return tables_in(job["result"])
