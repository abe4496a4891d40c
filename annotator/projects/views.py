"""The pages around the workspaces."""

from typing import Any, cast

from django import forms
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import SetPasswordForm, UserCreationForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from annotator.core.access import Role, has_role
from annotator.core.errors import Refused

from .models import Project, User
from .people import find_link, redeem


class AccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ("username",)


def app_page(
    request: HttpRequest, template: str, title: str, project: Project | None = None, **context: Any
) -> HttpResponse:
    """A page that a script fills in. `context` reaches that script."""
    user = cast(User, request.user)
    context["user"] = {"id": user.pk, "username": user.username, "siteAdmin": user.is_superuser}
    if project:
        role = next(role for role in reversed(Role) if has_role(user, role, project))
        context["project"] = {
            "id": project.pk,
            "name": project.name,
            "description": project.description,
            "role": role,
        }
    return render(request, template, {"title": title, "project": project, "context": context})


def home(request: HttpRequest) -> HttpResponse:
    return app_page(request, "app.html", "Projects", page="projects")


def account(request: HttpRequest) -> HttpResponse:
    return app_page(request, "app.html", "Account", page="account")


def project_page(request: HttpRequest, pk: int, page: str) -> HttpResponse:
    project = get_object_or_404(Project.objects.visible_to(request.user), pk=pk)
    return app_page(request, "app.html", f"{page.title()} · {project.name}", project, page=page)


@never_cache
@login_not_required
def use_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST uses the link up, since chat programs open the links that pass through them."""
    link = find_link(secret)
    if link is None:
        return render(request, "link_expired.html", status=410)
    posted = request.POST if request.method == "POST" else None
    signed_in = request.user if link.project and isinstance(request.user, User) else None
    known = link.user or (None if "new" in request.GET else signed_in)
    form: forms.BaseForm
    if link.user and link.sets_password:
        form = SetPasswordForm(link.user, posted)
    else:
        form = forms.Form(posted) if known else AccountForm(posted, initial={"username": link.username})
    if form.is_valid():
        user = form.save(commit=False) if isinstance(form, AccountForm | SetPasswordForm) else known
        assert user is not None
        try:
            redeem(link, user)
        except Refused:
            return render(request, "link_expired.html", status=410)
        login(request, user)
        return redirect("project", link.project_id) if link.project_id else redirect("home")
    return render(request, "link.html", {"form": form, "link": link, "known": known, "signed_in": signed_in})
