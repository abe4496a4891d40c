"""One web process."""

import socket
import threading

import uvicorn
from django.urls import get_resolver

from annotator.manuals.warming import warm_tools as warm_manual_tools
from annotator.scans.warming import warm_tools


def web_server() -> uvicorn.Server:
    from annotator.asgi import application

    get_resolver().reverse_dict  # noqa: B018  (imports every view now, not during the first request)
    for warm in (warm_tools, warm_manual_tools):
        threading.Thread(target=warm, daemon=True).start()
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


def listen(host: str, port: int) -> socket.socket:
    return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
