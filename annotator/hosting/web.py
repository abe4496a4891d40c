"""One web process."""

import socket
import threading

import uvicorn
from django.conf import settings
from django.urls import get_resolver

from annotator.manuals.warming import warm_tools as warm_manual_tools
from annotator.scans.warming import warm_tools


def _warm() -> None:
    """In turn, since Numba compiles one kernel at a time, and a newcomer starts with a scan."""
    warm_tools()
    warm_manual_tools()


def web_server() -> uvicorn.Server:
    from annotator.asgi import application

    get_resolver().reverse_dict  # noqa: B018  (imports every view now, not during the first request)
    if settings.WARMS_UP:
        threading.Thread(target=_warm, daemon=True).start()
    return uvicorn.Server(
        uvicorn.Config(
            application,
            lifespan="off",
            log_config=None,
            access_log=False,
            ws_max_size=65536,
            timeout_graceful_shutdown=3,
            timeout_keep_alive=75,
        )
    )


def listen(host: str, port: int, count: int) -> list[socket.socket]:
    """A socket for each web process. On a shared one, whichever woke first would take a whole class."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    alone = socket.create_server((host, port), family=family)  # fails if anything else has the port
    if count <= 1:
        return [alone]
    with alone:
        address = alone.getsockname()[:2]
    return [socket.create_server(address, family=family, reuse_port=True) for _ in range(count)]
