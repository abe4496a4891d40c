"""HTTP runs as WSGI in a pool of threads; only WebSockets are asynchronous.

Django's own ASGI handler reads a whole body before anything can refuse it, loads a served file into
memory, and opens a database connection for every request.
"""

import os
from typing import Any

from a2wsgi import WSGIMiddleware
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotator.settings")
pages: Any = get_wsgi_application()

from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402
from channels.sessions import SessionMiddlewareStack  # noqa: E402
from django.urls import path  # noqa: E402

from api.documents.sockets import DocumentConsumer, connect_signals  # noqa: E402

connect_signals()
sockets = URLRouter([path("ws/documents/<uuid:pk>/", DocumentConsumer.as_asgi())])
application = ProtocolTypeRouter(
    {"http": WSGIMiddleware(pages, workers=24), "websocket": SessionMiddlewareStack(sockets)}
)
