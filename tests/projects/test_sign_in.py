from datetime import timedelta

from django.test import Client
from django.utils import timezone

from annotator.projects.models import SignInAttempt, User


def test_guessing_is_slowed_without_locking_anyone_else_out(db):
    for name in ("student", "colleague"):
        User.objects.create_user(name, password="the right one")

    def sign_in(name, password, address="10.0.0.1"):
        return Client().post("/sign-in/", {"username": name, "password": password}, REMOTE_ADDR=address)

    assert {sign_in(name, "a guess").status_code for name in ["student", "STUDENT"] * 5} == {200}
    refused = sign_in("student", "the right one")
    assert refused.status_code == 429
    assert "Too many wrong passwords" in refused.text
    assert sign_in("colleague", "the right one").status_code == 302
    assert sign_in("student", "the right one", "10.0.0.2").status_code == 302

    SignInAttempt.objects.update(at=timezone.now() - timedelta(minutes=16))
    assert sign_in("student", "the right one").status_code == 302
    assert [sign_in("colleague", "a guess", f"10.0.1.{i}").status_code for i in range(101)][-2:] == [200, 429]
    assert [sign_in(f"name{i}", "a guess", "10.0.2.1").status_code for i in range(101)][-2:] == [200, 429]
