import ipaddress
import logging
import os
import socket
import subprocess
import sys
import threading
import time
from argparse import ArgumentParser
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management import CommandError
from django.db import DatabaseError, connection
from django.urls import get_resolver

from annotator.fixtures.demo import start_demo
from annotator.management.base import JoineryCommand
from annotator.manuals.warming import warm_tools as warm_manual_tools
from annotator.projects.jobs import recover_dead_jobs
from annotator.projects.models import User
from annotator.projects.people import sign_in_path
from annotator.scans.warming import warm_tools

logger = logging.getLogger(__name__)


class Command(JoineryCommand):
    help = "Runs the web server and the job worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--host", default="127.0.0.1", help="0.0.0.0 lets other machines in (default: %(default)s)"
        )
        parser.add_argument("--port", default=8000, type=int, help="default: %(default)s")
        parser.add_argument(
            "--link", action="store_true", help="print a one-time sign-in link for the first admin"
        )
        parser.add_argument("--no-demo", action="store_true", help="make no demo project at the first start")

    def handle(self, *, host: str, port: int, link: bool, no_demo: bool, **_: Any) -> None:
        try:
            listener = socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            )
        except (OSError, OverflowError) as error:
            raise CommandError(
                f"Cannot listen on {host}, port {port} ({error}). Try another --port."
            ) from error
        bound, port = listener.getsockname()[:2]
        listening = ipaddress.ip_address(bound)
        shown = "127.0.0.1" if listening.is_unspecified else f"[{host}]" if ":" in host else host
        # Laptops reach a shared server by any of its names and addresses.
        open_to_all = not listening.is_loopback and not os.environ.get("JOINERY_HOSTS")
        settings.ALLOWED_HOSTS += ["*" if open_to_all else shown]

        admin = User.objects.filter(is_superuser=True, is_active=True).order_by("id").first()
        if admin is None and not no_demo:
            start_demo()
        from annotator.asgi import application

        get_resolver().reverse_dict  # noqa: B018  (imports every view now, not during the first request)
        threading.Thread(target=_supervise, daemon=True).start()
        for warm in (warm_tools, warm_manual_tools):
            threading.Thread(target=warm, daemon=True).start()

        address = f"http://{shown}:{port}"
        lines = [f"Joinery is running at {address}/", f"Its data is in {settings.DATA_DIR}"]
        if listening.is_unspecified:
            lines.append(
                f"Other machines can use this one's address or name, such as {socket.gethostname()}:{port}"
            )
        if admin is None or link:
            purpose = f"Sign in as {admin.username}" if admin else "Make the first admin"
            lines += [
                "",
                f"{purpose} with this link, which works once:",
                f"  {address}{sign_in_path(admin)}",
                "",
            ]
        self.stdout.write("\n".join(lines) + "\n")
        self.stdout.flush()
        options: dict[str, Any] = {
            "lifespan": "off",
            "log_config": None,
            "access_log": False,
            "ws_max_size": 65536,
        }
        config = uvicorn.Config(application, timeout_graceful_shutdown=3, timeout_keep_alive=75, **options)
        try:
            uvicorn.Server(config).run([listener])
        except KeyboardInterrupt:
            self.stdout.write("Stopped.")


def _supervise() -> None:
    """Keeps a worker running, and its jobs from being lost with it."""
    command = [sys.executable, "-m", "annotator", "worker", "--with-parent"]
    while True:
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, cwd=settings.PACKAGE_DIR.parent, start_new_session=True
        ) as worker:
            while worker.poll() is None:
                try:
                    recover_dead_jobs()
                except (DatabaseError, OSError):
                    logger.exception("Could not look for dead jobs")
                    connection.close()
                time.sleep(2)
        logger.warning("The worker stopped with code %s. Starting another.", worker.returncode)
