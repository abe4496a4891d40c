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
    """For models that name the lookup from themselves to their project's id as `project_path`."""

    def visible_to(self, user: "AbstractUser | AnonymousUser", role: Role = Role.ANNOTATOR) -> Self:
        if not user.is_active:
            return self.none()
        if user.is_superuser:  # a site admin is an admin of every project
            return self.all()
        roles = Role.values[Role.values.index(role) :]
        memberships = apps.get_model("projects.Membership").objects.filter(user=user, role__in=roles)
        model: Any = self.model
        return self.filter(**{f"{model.project_path}__in": memberships.values("project_id")})


def has_role(user: "AbstractUser | AnonymousUser", role: Role, row: Any) -> bool:
    return MemberQuerySet(type(row)).visible_to(user, role).filter(pk=row.pk).exists()


def require_role(user: "AbstractUser | AnonymousUser", role: Role, row: models.Model) -> None:
    if not has_role(user, role, row):
        raise PermissionDenied(f"This needs the role of {role} in the project.")
