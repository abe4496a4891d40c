"""Every feature through each interface that it has, at the usual size and at ten times that."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from playwright.sync_api import Browser

from tests.harness.browser import chromium
from tests.harness.data import ROOT
from tests.harness.server import Server

from .figures import Figure
from .tours.manuals import manuals
from .tours.scans import captures, clouds, scans
from .tours.team import team
from .tours.tour import Tour

Route = Callable[[Tour, Browser], None]


def figures(route: Route) -> Iterator[Figure]:
    """The first round warms up."""
    rounds = []
    with tempfile.TemporaryDirectory() as data, Server(data, "--no-demo", PYTHONPATH=str(ROOT)) as server:
        admin = server.first_admin()
        for times in (1, 1, 10):
            with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
                route(tour := Tour(server, admin, times, Path(scratch)), browser)
            rounds.append(tour.seconds)
    _, usual, tenfold = rounds
    return (
        Figure(what, 1000 * seconds, "ms", tenfold=1000 * tenfold[what]) for what, seconds in usual.items()
    )


def measure() -> Iterator[Figure]:
    for route in (scans, captures, clouds, manuals, team):
        yield from figures(route)
