"""Signing in with a password, which can be guessed only slowly."""

import logging
from datetime import timedelta
from typing import Any

from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.utils import timezone

from .models import SignInAttempt, User

logger = logging.getLogger(__name__)
MINUTES = 15
# Failures in that time. The tight limit needs both, so that nobody locks a colleague or a classroom out.
LIMITS = {("username", "address"): 10, ("username",): 100, ("address",): 100}


class SignInForm(AuthenticationForm):
    def clean_username(self) -> str:
        typed = self.cleaned_data["username"]
        alike = list(User.objects.filter(username__iexact=typed).values_list("username", flat=True))
        return alike[0] if alike and typed not in alike else typed

    def clean(self) -> dict[str, Any]:
        assert self.request
        if self.errors:
            return self.cleaned_data
        who = {"username": self.cleaned_data["username"], "address": self.request.META["REMOTE_ADDR"][:64]}
        attempt = SignInAttempt.objects.create(**who)  # first, so that guesses sent together all count
        recent = SignInAttempt.objects.filter(at__gt=timezone.now() - timedelta(minutes=MINUTES))
        if any(recent.filter(**{key: who[key] for key in keys}).count() > n for keys, n in LIMITS.items()):
            attempt.delete()
            logger.warning("Too many sign-ins as %(username)r from %(address)s", who)
            raise ValidationError(f"Too many wrong passwords. Try again in {MINUTES} minutes.", "rate")
        cleaned = super().clean()
        SignInAttempt.objects.filter(**who).delete()
        return cleaned


class SignInView(LoginView):
    template_name, form_class = "sign_in.html", SignInForm

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_invalid(form)
        if form.has_error("__all__", "rate"):
            response.status_code, response["Retry-After"] = 429, 60 * MINUTES
        return response
