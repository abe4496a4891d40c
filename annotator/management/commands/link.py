from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from annotator.management.base import JoineryCommand
from annotator.projects.models import User
from annotator.projects.people import sign_in_path


class Command(JoineryCommand):
    help = "Prints a one-time link that signs someone in and lets them choose a new password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument(
            "--address",
            default=settings.PUBLIC_URL or "http://127.0.0.1:8000",
            help="of the server (default: %(default)s)",
        )

    def handle(self, *, username: str, address: str, **_: Any) -> None:
        user = User.objects.filter(username__iexact=username, is_active=True).first()
        if user is None:
            raise CommandError(f'Nobody is called "{username}".')
        self.stdout.write(f"{address.rstrip('/')}{sign_in_path(user, sets_password=True)}")
