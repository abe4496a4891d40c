"""Django's sessions and users, read with prepared queries, since every stroke reads both."""

from datetime import datetime

from django.contrib.auth.backends import ModelBackend
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from annotator.core.prepared import prepared

from .models import User


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        found = _sessions(self.session_key, timezone.now()) if "\0" not in (self.session_key or "") else []
        if not found:
            self._session_key = None
        return found[0] if found else None


class Users(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return next(iter(_active_users(user_id)), None)


@prepared
def _sessions(key: str | None, now: datetime) -> QuerySet:
    return Session.objects.filter(session_key=key, expire_date__gt=now)


@prepared
def _active_users(pk: int) -> QuerySet:
    return User.objects.filter(pk=pk, is_active=True)
