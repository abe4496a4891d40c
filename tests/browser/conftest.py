import pytest

from tests.harness.browser import PLAIN_DRAWING, Workspace, chromium, new_page
from tests.harness.manual_browser import ManualWorkspace
from tests.harness.meshes import ply_bytes
from tests.harness.server import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), "--no-demo") as running:
        yield running


@pytest.fixture(scope="session")
def admin(server):
    return server.first_admin()


@pytest.fixture
def project(admin):
    return admin.new_project()


# By module: while Playwright runs, its event loop makes Django refuse the database to other tests.
@pytest.fixture(scope="module")
def browser():
    with chromium(*PLAIN_DRAWING) as running:
        yield running


@pytest.fixture
def open_page(browser):
    """Makes pages, and fails the test if a script in any of them throws."""
    pages, errors = [], []

    def make(client=None, **options):
        pages.append(new_page(browser, client, errors, **options))
        return pages[-1]

    yield make
    for page in pages:
        page.context.close()
    assert errors == []


@pytest.fixture
def workspace_of(admin, project, open_page):
    """Imports a mesh that is in metres with Z up, and gives its workspace, not yet opened."""

    def make(mesh):
        scan = admin.import_scan(project, {"mesh.ply": ply_bytes(mesh), "mesh.align.json": b"{}"})
        return Workspace(open_page(admin), admin, scan)

    return make


@pytest.fixture
def manual_of(admin, project, open_page):
    def make(files):
        job = admin.upload(project, files)
        assert job["status"] == "done", job
        return ManualWorkspace(open_page(admin), admin, admin.get(f"manuals/{job['result']['manuals'][0]}/"))

    return make
