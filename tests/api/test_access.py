"""Every endpoint in the OpenAPI schema, tried by people who may and may not use it."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema
from rest_framework.test import APIClient

from tests.harness.exports import export
from tests.harness.manuals import TINY_MANUAL

# An endpoint that is not listed is open to annotators.
NEEDS = {
    "site admin": ["POST /api/projects/"],
    "admin": [
        "PATCH /api/projects/{id}/",
        "POST /api/projects/{id}/invitations/",
        "POST /api/projects/{id}/exports/",
        "POST /api/projects/{id}/predictions/",
        "DELETE /api/projects/{id}/",
        "DELETE /api/categories/{id}/",
        "POST /api/memberships/{id}/password-link/",
        *(f"GET /api/projects/{{id}}/{name}/" for name in ("dashboard", "progress-csv")),
        *(
            f"POST /api/projects/{{id}}/{name}/"
            for name in ("restore", "bulk", "approve-imported", "releases", "roster")
        ),
        *(
            f"POST /api/projects/{{id}}/{name}/"
            for name in ("vocabulary", "vocabulary-csv", "rename-category")
        ),
        *(f"POST /api/projects/{{id}}/{name}/" for name in ("fields", "relation-kinds")),
        *(f"PATCH /api/{name}/{{id}}/" for name in ("fields", "relation-kinds")),
        *(f"GET /api/{name}/{{id}}/uses/" for name in ("fields", "relation-kinds")),
        "PATCH /api/memberships/{id}/",
        "DELETE /api/memberships/{id}/",
        "GET /api/memberships/{id}/removal/",
        "DELETE /api/invitations/{id}/",
        *(f"GET /api/projects/{{id}}/{name}/" for name in ("invitations", "rename-category", "empty-bin")),
        *(f"POST /api/projects/{{id}}/{name}/" for name in ("empty-bin", "erase")),
        "GET /api/jobs/{id}/download/",
        "DELETE /api/jobs/{id}/download/",
        "POST /api/jobs/{id}/offer-again/",
        "POST /api/jobs/{id}/cancel/",  # someone else's
        "DELETE /api/comments/{id}/",  # likewise
        "DELETE /api/scans/{id}/",
        "POST /api/scans/{id}/restore/",
        "POST /api/scans/{id}/move/",
        "DELETE /api/manuals/{id}/",
        "POST /api/manuals/{id}/restore/",
        "DELETE /api/captures/{id}/",
        "GET /api/captures/{id}/files/{number}/",
        "GET /api/projects/{id}/upload-addresses/",
        "POST /api/projects/{id}/upload-addresses/",
        "DELETE /api/upload-addresses/{id}/",
    ],
    "verifier": ["GET /api/documents/{id}/agreement/", "GET /api/documents/{id}/differences/"],
}
RANKS = ["annotator", "verifier", "admin", "site admin"]


@pytest.fixture(scope="module")
def schema():
    return SchemaGenerator().get_schema(public=True)


@pytest.fixture
def ids(lab, scan):
    """Something of the lab's for each kind of address."""
    export(lab.admin)
    lab.admin.ok("post", f"projects/{lab.project.pk}/invitations/", {"role": "annotator"})
    return {
        "invitations": lab.project.invitations.get().pk,
        "projects": lab.project.pk,
        "scans": scan["id"],
        "manuals": lab.admin.upload(TINY_MANUAL)["result"]["manuals"][0],
        "categories": lab.project.categories.first().pk,
        "fields": lab.project.fields.create(key="note", name="note", type="text").pk,
        "relation-kinds": lab.project.relation_kinds.create(key="controls", name="controls").pk,
        "comments": lab.colleague.ok("post", f"documents/{scan['document']}/comments/", {"text": "Look."})[
            "id"
        ],
        "captures": lab.admin.upload({"cut.depth.zlib": b"x"})["result"]["captures"][0],
        "upload-addresses": lab.project.upload_addresses.create(name="phone").pk,
        "scenes": scan["scene"],
        "documents": scan["document"],
        "jobs": lab.project.jobs.get(kind="export").pk,
        "proposals": lab.annotator.ok("post", f"scans/{scan['id']}/proposals/", {"wanted": {"task": "tidy"}})[
            "id"
        ],
        "memberships": lab.colleague.user.memberships.get().pk,
        "tokens": lab.colleague.ok("post", "tokens/", {"name": "theirs"})["id"],
    }


@pytest.fixture
def endpoints(schema, ids):
    """Name, method and a real address; deletions last."""
    found = []
    for path, methods in schema["paths"].items():
        address = path.replace("{id}", str(ids[path.split("/")[2]])) if "{id}" in path else path
        found += [(f"{method.upper()} {path}", method, re.sub(r"{\w+}", "0", address)) for method in methods]
    return sorted(
        found, key=lambda endpoint: (endpoint[1] == "delete", endpoint[0] == "DELETE /api/projects/{id}/")
    )


def test_the_schema_is_valid_and_complete(schema):
    validate_schema(schema)
    assert not GENERATOR_STATS
    assert set(re.findall(r"#/components/schemas/([^']+)", str(schema))) <= set(
        schema["components"]["schemas"]
    )
    assert {"Patch", "LabelRecord"} <= set(schema["components"]["schemas"])


def test_a_stranger_reaches_nothing(endpoints, ids):
    stranger = APIClient()
    assert [
        name for name, method, address in endpoints if getattr(stranger, method)(address).status_code != 401
    ] == []
    for page in ("/", "/account/", f"/projects/{ids['projects']}/", f"/scans/{ids['scans']}/", "/api/docs/"):
        assert stranger.get(page).url.startswith("/sign-in/")
    assert stranger.get("/api/schema/").status_code == 401


def test_a_member_of_another_project_finds_nothing(lab, endpoints, ids):
    for name, method, address in endpoints:
        response = getattr(lab.outsider, method)(address)
        if "{id}" in name:
            assert response.status_code == 404, name
        elif method == "get" and "results" in response.json():
            assert [each["name"] for each in response.json()["results"]] == ["Other"] * (
                name == "GET /api/projects/"
            )
    for page in (f"/projects/{ids['projects']}/", f"/scans/{ids['scans']}/"):
        assert lab.outsider.get(page).status_code == 404
    assert lab.outsider.post("/api/scenes/", {"project": ids["projects"], "name": "x"}).status_code == 404
    theirs = {"files": [SimpleUploadedFile("a.ply", b"ply")], "scene": ids["scenes"]}
    assert (
        lab.outsider.post(
            f"/api/projects/{lab.outsider.project.pk}/imports/", theirs, "multipart"
        ).status_code
        == 400
    )


@pytest.mark.parametrize("role", RANKS[:3])
def test_each_role_may_do_just_what_is_listed(lab, endpoints, role):
    statuses = {
        name: getattr(getattr(lab, role), method)(address).status_code for name, method, address in endpoints
    }
    above = {name for rank in RANKS[RANKS.index(role) + 1 :] for name in NEEDS[rank]}
    assert {name for name, status in statuses.items() if status == 403} == above
    assert max(statuses.values()) < 500


def test_a_token_acts_as_its_owner_until_it_is_revoked(lab, scan):
    made = lab.annotator.ok("post", "tokens/", {"name": "script"})
    script = APIClient(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {made['token']}"})
    assert script.patch(f"/api/scans/{scan['id']}/", {"notes": "seen"}).status_code == 200
    assert script.post("/api/tokens/", {"name": "heir"}).status_code == 403
    assert made["token"] not in str(lab.annotator.ok("get", "tokens/"))
    lab.annotator.ok("delete", f"tokens/{made['id']}/")
    assert script.get("/api/me/").status_code == 401


def test_a_page_cannot_act_without_its_csrf_token_or_as_someone_else(lab, scan):
    page = APIClient(enforce_csrf_checks=True)
    page.force_login(lab.annotator.user)
    assert page.patch(f"/api/scans/{scan['id']}/", {"notes": "forged"}).status_code == 403
    assert page.get("/api/me/", headers={"Joinery-User": str(lab.colleague.user.pk)}).status_code == 401
