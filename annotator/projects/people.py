"""Making projects, and letting people into them."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from annotator.core.access import MemberQuerySet, Role, has_role
from annotator.core.errors import Refused

from .models import Link, Membership, Project, User, lock_project
from .vocabulary import import_csv

INVITATION_LIFE = timedelta(days=14)
SIGN_IN_LIFE = timedelta(hours=24)


@transaction.atomic
def create_project(name: str, description: str = "", admin: User | None = None, **fields: Any) -> Project:
    try:
        project = Project.objects.create(name=name, description=description, **fields)
    except IntegrityError as error:
        raise Refused(f'There is a project "{name}" already.') from error
    if admin:
        project.memberships.create(user=admin, role=Role.ADMIN)
    import_csv(project, "vocabulary.csv", (settings.RESOURCES_DIR / "fixtures/vocabulary.csv").read_bytes())
    return project


def invitation_path(project: Project, admin: User, role: str, invitee: str = "", username: str = "") -> str:
    link = Link(project=project, issuer=admin, role=role, invitee=invitee[:200], username=username)
    return _path(link, INVITATION_LIFE)


def sign_in_path(user: User | None, sets_password: bool = False, issuer: User | None = None) -> str:
    """With no user, the link makes the first admin. It replaces any earlier link of its kind."""
    Link.objects.filter(user=user, project=None).delete()
    return _path(Link(user=user, sets_password=sets_password, issuer=issuer), SIGN_IN_LIFE)


def password_path(admin: User, user: User) -> str:
    if not _rules(admin, user):
        raise Refused(f"{user.username} is in projects that you are not an admin of. Ask a site admin.")
    return sign_in_path(user, sets_password=True, issuer=admin)


def _rules(admin: User, user: User) -> bool:
    """A password opens the whole account, so whoever hands out a link to one must be an admin of all that."""
    ruled = user.memberships.filter(project__in=Project.objects.visible_to(admin, Role.ADMIN)).count()
    is_site_admin = admin.is_superuser and admin.is_active
    return is_site_admin or (not user.is_superuser and 0 < ruled == user.memberships.count())


def _path(link: Link, life: timedelta) -> str:
    link.expires_at = timezone.now() + life
    return reverse("link", args=[link.issue()])


def open_links() -> MemberQuerySet[Link]:
    return Link.objects.filter(expires_at__gt=timezone.now(), project__deleted_at=None)


def find_link(secret: str) -> Link | None:
    """A link works only while its issuer could still make it."""
    link = open_links().filter(digest=Link.digest_of(secret)).first()
    if link is None or link.issuer is None:
        return link
    holds = _rules(link.issuer, link.user) if link.user else has_role(link.issuer, Role.ADMIN, link.project)
    return link if holds else None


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
    lock_project(membership.project)  # so that two admins cannot remove each other at once
    others = membership.project.memberships.filter(role=Role.ADMIN).exclude(pk=membership.pk)
    if membership.role == Role.ADMIN != role and not membership.user.is_superuser and not others.exists():
        raise Refused("Make someone else an admin first.")
    if role != Role.ADMIN:
        for rows in issued_by(membership).values():
            rows.delete()
    if role is None:
        membership.delete()
    else:
        membership.role = role
        membership.save()


def issued_by(membership: Membership) -> dict[str, QuerySet]:
    """The ways into the project that the member has handed out. They end with the member's role as admin."""
    theirs = {"issuer": membership.user, "issuer__is_superuser": False}  # a site admin stays an admin
    return {
        "invitations": open_links().filter(project=membership.project, **theirs),
        "upload_addresses": membership.project.upload_addresses.filter(**theirs),
    }
