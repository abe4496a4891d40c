from datetime import timedelta

from django.test import Client
from django.utils import timezone

from annotator.projects.models import Link, User
from annotator.projects.people import sign_in_path

ACCOUNT = {"username": "Newcomer", "password1": "dovetail-and-tenon", "password2": "dovetail-and-tenon"}


def invitation(lab, role="annotator"):
    return lab.admin.ok("post", f"projects/{lab.project.pk}/invitations/", {"role": role})["link"]


def test_the_first_link_makes_one_admin_and_only_when_posted(db):
    stale, link, browser = sign_in_path(None), sign_in_path(None), Client()
    assert [browser.get(path).status_code for path in (stale, link, link)] == [410, 200, 200]
    assert "too short" in browser.post(link, ACCOUNT | {"password1": "x", "password2": "x"}).text
    browser.post(link, ACCOUNT)
    assert browser.get("/api/me/").json()["site_admin"]
    assert Client().post(link, ACCOUNT | {"username": "second"}).status_code == 410


def test_an_invitation_makes_a_member_who_can_sign_in_again(lab):
    Client().post(invitation(lab, "verifier"), ACCOUNT)
    browser = Client()
    browser.post("/sign-in/", {"username": "newcomer", "password": ACCOUNT["password1"]})
    assert not browser.get("/api/me/").json()["site_admin"]
    assert lab.project.memberships.get(user__username="Newcomer").role == "verifier"


def test_an_invitation_adds_a_signed_in_user_and_never_demotes(lab):
    for person in (lab.outsider, lab.verifier):
        person.post(invitation(lab), {}, "multipart")
    roles = dict(lab.project.memberships.values_list("user__username", "role"))
    assert (roles["outsider"], roles["verifier"]) == ("annotator", "verifier")


def test_an_old_link_is_dead(lab):
    link = invitation(lab)
    Link.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert Client().post(link, ACCOUNT).status_code == 410


def test_a_sign_in_link_can_set_a_new_password(lab):
    Client().post(
        sign_in_path(lab.annotator.user, sets_password=True),
        {f"new_password{n}": "mortise-and-peg" for n in (1, 2)},
    )
    assert User.objects.get(username="annotator").check_password("mortise-and-peg")


def test_removing_someone_ends_their_access_but_a_project_keeps_an_admin(lab, scan):
    lab.admin.ok("delete", f"memberships/{lab.annotator.user.memberships.get().pk}/")
    assert lab.annotator.get(f"/api/scans/{scan['id']}/mesh/").status_code == 404
    assert lab.admin.delete(f"/api/memberships/{lab.admin.user.memberships.get().pk}/").status_code == 400
