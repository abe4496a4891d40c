"""Rights end when they end."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from rest_framework.test import APIClient

from annotator.projects.models import User
from tests.conftest import Person
from tests.harness.manuals import TINY_MANUAL
from tests.harness.ops import label, paint

NEW_PASSWORD = {f"new_password{n}": "mortise-and-peg" for n in (1, 2)}
ACCOUNT = {"username": "newcomer"} | {f"password{n}": "mortise-and-peg" for n in (1, 2)}


def membership(person):
    return f"memberships/{person.user.memberships.get(project=person.project).pk}/"


def invite(admin, role="admin"):
    return admin.ok("post", f"projects/{admin.project.pk}/invitations/", {"role": role})["link"]


def invitations(lab):
    return lab.admin.ok("get", f"projects/{lab.project.pk}/invitations/")["results"]


def test_a_password_link_only_sets_a_password_and_ends_tokens_and_sessions(lab):
    token = lab.annotator.ok("post", "tokens/", {"name": "script"})["token"]
    link, browser = lab.admin.ok("post", f"{membership(lab.annotator)}password-link/")["link"], Client()
    browser.post(link.partition("?")[0])
    assert browser.get("/api/me/").status_code == 401
    browser.post(link, NEW_PASSWORD)
    assert browser.get("/api/me/").json()["username"] == "annotator"
    for earlier in (lab.annotator, APIClient(headers={"Authorization": f"Bearer {token}"})):
        assert earlier.get("/api/me/").status_code == 401


@pytest.mark.parametrize("change", ["joins another project", "leaves", "its maker is demoted"])
def test_a_password_link_ends_when_its_maker_could_not_make_it(lab, change):
    maker = Person("maker", lab.project, "admin")
    link = maker.ok("post", f"{membership(lab.annotator)}password-link/")["link"]
    if change == "joins another project":
        lab.annotator.post(invite(lab.outsider))
    elif change == "leaves":
        lab.admin.ok("delete", membership(lab.annotator))
    else:
        lab.admin.ok("patch", membership(maker), {"role": "verifier"})
    assert Client().post(link, NEW_PASSWORD).status_code == 410


def test_a_removed_admin_cannot_return_and_the_page_can_say_what_goes_with_them(lab, scan):
    leaver = Person("leaver", lab.project, "admin")
    theirs, others = invite(leaver), invite(lab.admin)
    lab.project.upload_addresses.create(name="phone", issuer=leaver.user)
    lab.admin.bulk("assign", scan, assignee="leaver")
    touched = {"assignments": 1, "second_opinions": 0, "invitations": 1, "upload_addresses": 1}
    assert lab.admin.ok("get", f"{membership(leaver)}removal/") == touched
    lab.admin.ok("delete", membership(leaver))
    assert (leaver.post(theirs).status_code, lab.project.upload_addresses.count()) == (410, 0)

    (listed,) = invitations(lab)
    assert (listed["issuer"], others.split("/")[-2] in str(listed)) == ("admin", False)
    lab.admin.ok("delete", f"invitations/{listed['id']}/")
    assert (leaver.post(others).status_code, invitations(lab)) == (410, [])


def test_an_invitation_offers_a_new_account_to_someone_at_a_shared_computer(lab):
    link = invite(lab.admin, "verifier")
    assert 'href="?new"' in lab.outsider.get(link).text
    lab.outsider.post(f"{link}?new", ACCOUNT, format="multipart")
    assert User.objects.get(username="newcomer").memberships.get().role == "verifier"
    assert lab.outsider.user.memberships.count() == 1


def test_namesakes_in_a_roster_get_a_link_each(lab):
    def send(text):
        file = {"file": SimpleUploadedFile("class.csv", text.encode())}
        return lab.admin.post(f"/api/projects/{lab.project.pk}/roster/", file, format="multipart").json()

    assert len({each["link"] for each in send("name\nLi Wei\nLi Wei")["people"]}) == 2
    assert [each["invitee"] for each in invitations(lab)] == ["Li Wei"] * 2
    assert "line 3" in send("name,email\nLi Wei,li@example.org\nLi Na,LI@example.org")["detail"]


@pytest.fixture(params=["scan", "manual"])
def original(request, lab):
    if request.param == "scan":
        return request.getfixturevalue("scan")
    return lab.admin.ok("get", f"manuals/{lab.admin.upload(TINY_MANUAL)['result']['manuals'][0]}/")


def copy_for(lab, original, person):
    assert lab.admin.bulk("copy", original, assignee=person.user.username)["done"] == 1
    (row,) = person.ok("get", "work/?view=assigned")["results"]
    return {"document": row["id"]}


def status_of(person, owner, what=""):
    return person.get(f"/api/documents/{owner['document']}/{what}").status_code


def test_a_verifier_with_a_copy_sees_no_other_answer_until_it_is_withdrawn(lab, original):
    theirs, own = copy_for(lab, original, lab.colleague), copy_for(lab, original, lab.verifier)
    assert [status_of(lab.verifier, each) for each in (original, theirs, own)] == [404, 404, 200]
    assert {status_of(lab.verifier, own, what) for what in ("agreement/", "differences/")} == {400}
    assert lab.verifier.ok("get", "work/?view=copies")["count"] == 0
    assert "already" in lab.admin.bulk("copy", original, assignee="verifier")["refusals"][0]
    lab.admin.bulk("withdraw", own)
    assert [status_of(lab.verifier, each) for each in (original, theirs, own)] == [200, 200, 404]


def test_only_its_annotator_edits_a_copy_and_only_until_they_can_see_the_original(
    lab, scan, finished, review_of
):
    assert "has worked on it" in lab.admin.bulk("copy", scan, assignee="annotator")["refusals"][0]
    copy, stroke = copy_for(lab, scan, lab.colleague), (label("floor"), paint("floor", 0, 200))
    assert {each.send(copy, *stroke).status_code for each in (lab.annotator, lab.admin)} == {400}
    assert lab.admin.bulk("assign", copy, assignee="annotator")["done"] == 0
    entry = lab.colleague.edit(copy, *stroke)
    review_of(copy).do(lab.admin, "skip", "boxes")
    review_of(copy).do(lab.colleague, "submit")
    assert status_of(lab.colleague, scan) == 200
    assert "finished" in review_of(copy).get("review", lab.colleague)["edit_refusal"]
    assert lab.colleague.send(copy, paint(None, 0, 1)).status_code == 400
    assert lab.colleague.send(copy, undoes=entry["id"]).status_code == 400
    assert "finished" in review_of(copy).act(lab.colleague, "reopen")
    assert "finished" in review_of(copy).act(lab.verifier, "send_back", reason="Again.")


def test_the_assignee_gets_no_copy_and_so_keeps_their_scan(lab, scan):
    lab.admin.bulk("assign", scan, assignee="annotator")
    assert lab.admin.bulk("copy", scan, assignee="annotator")["done"] == 0
    assert status_of(lab.annotator, scan) == 200
