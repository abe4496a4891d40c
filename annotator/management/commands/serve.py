import ipaddress
import os
import socket
import threading
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from annotator.demo.project import start_demo
from annotator.hosting.children import Child
from annotator.hosting.supervisor import supervise
from annotator.hosting.web import listen, web_server
from annotator.management.base import JoineryCommand
from annotator.projects.models import User
from annotator.projects.people import sign_in_path


class Command(JoineryCommand):
    help = "Runs the web server and the job workers."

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
            listener, *more = listen(host, port, settings.WEB_PROCESSES)
        except (OSError, OverflowError) as error:
            raise CommandError(
                f"Cannot listen on {host}, port {port} ({error}). Try another --port."
            ) from error
        bound, port = listener.getsockname()[:2]
        listening = ipaddress.ip_address(bound)
        shown = "127.0.0.1" if listening.is_unspecified else f"[{host}]" if ":" in host else host
        # Laptops reach a shared server by any of its names and addresses.
        if listening.is_loopback or not settings.NAMED_HOSTS:
            host_pattern = shown if listening.is_loopback else "*"
            settings.ALLOWED_HOSTS.append(host_pattern)
            os.environ["JOINERY_HOSTS"] = " ".join(settings.ALLOWED_HOSTS)  # for the other web processes

        admin = User.objects.filter(is_superuser=True, is_active=True).order_by("id").first()
        if admin is None and not no_demo:
            start_demo()
        server, others = web_server(), [Child("run_web", each) for each in more]
        threading.Thread(target=supervise, args=(settings.WORKERS, others), daemon=True).start()

        address = settings.PUBLIC_URL or f"http://{shown}:{port}"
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
        try:
            server.run([listener])
        except KeyboardInterrupt:
            self.stdout.write("Stopped.")
