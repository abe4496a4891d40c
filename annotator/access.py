"""Who may reach what. Every queryset that a request can touch goes through `visible_to`."""

from typing import TYPE_CHECKING, Any, Self, TypeVar

from django.apps import apps
from django.core.exceptions import PermissionDenied
from django.db import models

if TYPE_CHECKING:
    from django.contrib.auth.models import AbstractUser, AnonymousUser

M = TypeVar("M", bound=models.Model, covariant=True)


class Role(models.TextChoices):
    """Each may do all that the one before it may."""

    ANNOTATOR = "annotator"
    VERIFIER = "verifier"
    ADMIN = "admin"


class MemberQuerySet(models.QuerySet[M]):
    """For models that name the lookup to their project's id as `project_path`.

    Those that belong to a document name the lookup to its id as `document_path`.
    """

    def visible_to(
        self, user: "AbstractUser | AnonymousUser", role: Role = Role.ANNOTATOR, binned: bool = False
    ) -> Self:
        """In the user's projects; with `binned`, in those that are in the bin."""
        if not user.is_active:
            return self.none()
        model: Any = self.model
        projects = apps.get_model("projects.Project").objects.filter(deleted_at__isnull=not binned)
        if not user.is_superuser:  # a site admin is an admin of every project
            roles = Role.values[Role.values.index(role) :]
            projects = projects.filter(memberships__user=user, memberships__role__in=roles)
        rows = self.filter(**{f"{model.project_path}__in": projects.values("pk")})
        if hasattr(model, "document_path") and role != Role.ADMIN:
            # A second annotator must not see what the first one did.
            copies = apps.get_model("documents.Document").objects.filter(blind_user=user, deleted_at=None)
            rows = rows.exclude(**{f"{model.document_path}__in": copies.values("original")})
        return rows


def has_role(user: "AbstractUser | AnonymousUser", role: Role, row: Any) -> bool:
    return MemberQuerySet(type(row)).visible_to(user, role).filter(pk=row.pk).exists()


def require_role(user: "AbstractUser | AnonymousUser", role: Role, row: models.Model) -> None:
    if not has_role(user, role, row):
        raise PermissionDenied(f"This needs the role of {role} in the project.")
