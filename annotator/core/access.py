"""Who may reach what. Every queryset that a request can touch goes through `visible_to`."""

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Self

from django.apps import apps
from django.core.exceptions import PermissionDenied
from django.db import models

from .prepared import prepared

if TYPE_CHECKING:
    from django.contrib.auth.models import AbstractUser, AnonymousUser


class Role(models.TextChoices):
    """Each may do all that the one before it may."""

    ANNOTATOR = "annotator"
    VERIFIER = "verifier"
    ADMIN = "admin"


class MemberQuerySet[M: models.Model](models.QuerySet[M]):
    """For models that name the lookup to their project's id as `project_path`.

    Those that belong to a document name the lookup to its id as `document_path`.
    """

    def visible_to(
        self, user: AbstractUser | AnonymousUser, role: Role = Role.ANNOTATOR, binned: bool = False
    ) -> Self:
        """In the user's projects; with `binned`, in those that are in the bin."""
        if not user.is_active:
            return self.none()
        model: Any = self.model
        projects = apps.get_model("projects.Project").objects.filter(deleted_at__isnull=not binned)
        if not user.is_superuser:  # a site admin is an admin of every project
            roles = Role.values[Role.values.index(role) :]
            projects = projects.filter(memberships__user=user.pk, memberships__role__in=roles)
        rows = self.filter(**{f"{model.project_path}__in": projects.values("pk")})
        if hasattr(model, "document_path") and role != Role.ADMIN:
            # A second annotator must not see what the first one did, nor what a third is doing.
            documents = apps.get_model("documents.Document").objects
            originals = documents.filter(blind_user=user.pk, deleted_at=None).values("original")
            other_copies = documents.filter(original__in=originals).exclude(blind_user=user.pk).values("pk")
            for hidden in (originals, other_copies):
                rows = rows.exclude(**{f"{model.document_path}__in": hidden})
        return rows


def has_role(user: AbstractUser | AnonymousUser, role: Role, row: Any) -> bool:
    return bool(user.is_active and _visible(type(row), True, row.pk, user.pk, user.is_superuser, role))


def find_visible[M: models.Model](model: type[M], pk: Any, user: AbstractUser) -> M | None:
    """The same as through `visible_to`, for where it must be quick."""
    rows = user.is_active and _visible(model, False, pk, user.pk, user.is_superuser, Role.ANNOTATOR)
    return rows[0] if rows else None


@prepared
def _visible(
    model: Any, only_pk: bool, pk: Any, user_id: Any, is_superuser: bool, role: Role
) -> models.QuerySet:
    user: Any = SimpleNamespace(pk=user_id, is_active=True, is_superuser=is_superuser)
    rows: Any = MemberQuerySet(model).visible_to(user, role).filter(pk=pk)
    return rows.values_list("pk") if only_pk else rows


def require_role(user: AbstractUser | AnonymousUser, role: Role, row: models.Model) -> None:
    if not has_role(user, role, row):
        raise PermissionDenied(f"This needs the role of {role} in the project.")
