"""Making projects, and letting people into them."""

from datetime import timedelta
from importlib.resources import files
from typing import Any

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from annotator.access import Role
from annotator.errors import Refused

from .models import Link, Membership, Project, User
from .vocabulary import import_csv

INVITATION_LIFE = timedelta(days=14)
SIGN_IN_LIFE = timedelta(hours=24)


@transaction.atomic
def create_project(name: str, description: str = "", admin: User | None = None, **settings: Any) -> Project:
    project = Project.objects.create(name=name, description=description, **settings)
    if admin:
        project.memberships.create(user=admin, role=Role.ADMIN)
    import_csv(project, "vocabulary.csv", (files("annotator") / "fixtures/vocabulary.csv").read_bytes())
    return project


def invitation_path(project: Project, role: str, username: str = "") -> str:
    return _path(Link(project=project, role=role, username=username), INVITATION_LIFE)


def sign_in_path(user: User | None) -> str:
    """With no user, the link makes the first admin. It replaces any earlier link of its kind."""
    Link.objects.filter(user=user, project=None).delete()
    return _path(Link(user=user), SIGN_IN_LIFE)


def password_path(admin: User, user: User) -> str:
    """A link to choose a new password. It opens the whole account, so the admin must rule all that does."""
    beyond = user.memberships.exclude(project__in=Project.objects.visible_to(admin, Role.ADMIN))
    if not admin.is_superuser and (user.is_superuser or beyond.exists()):
        raise Refused(f"{user.username} is in projects that you are not an admin of. Ask a site admin.")
    return f"{sign_in_path(user)}?password"


def _path(link: Link, life: timedelta) -> str:
    link.expires_at = timezone.now() + life
    return reverse("link", args=[link.issue()])


def find_link(secret: str) -> Link | None:
    return Link.objects.filter(
        digest=Link.digest_of(secret), expires_at__gt=timezone.now(), project__deleted_at=None
    ).first()


@transaction.atomic
def redeem(link: Link, user: User) -> None:
    """Uses the link up, and saves the user, who may be new."""
    if not Link.objects.filter(pk=link.pk).delete()[0]:
        raise Refused("This link has been used.")
    if link.project is None and link.user is None:
        user.is_superuser = True
    user.save()
    if link.project:
        membership, _ = link.project.memberships.get_or_create(user=user, defaults={"role": link.role})
        membership.role = max(membership.role, link.role, key=Role.values.index)
        membership.save()


@transaction.atomic
def change_role(membership: Membership, role: str | None) -> None:
    """A role of None removes the member. Their work stays."""
    others = membership.project.memberships.filter(role=Role.ADMIN).exclude(pk=membership.pk)
    if membership.role == Role.ADMIN != role and not membership.user.is_superuser and not others.exists():
        raise Refused("Make someone else an admin first.")
    if role is None:
        membership.delete()
    else:
        membership.role = role
        membership.save()
