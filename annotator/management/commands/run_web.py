import socket
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from annotator.hosting.children import end_with_parent
from annotator.hosting.web import web_server


class Command(BaseCommand):
    help = "One more web process on a socket that `serve` hands it."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("descriptor", type=int)

    def handle(self, *, descriptor: int, **_: Any) -> None:
        end_with_parent()
        web_server().run([socket.socket(fileno=descriptor)])
