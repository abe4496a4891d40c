from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.harness.crowd import crowd
from tests.harness.lists import list_paths
from tests.harness.manuals import TINY_MANUAL


def test_lists_take_as_many_queries_for_many_documents_as_for_few(lab, scan):
    lab.admin.upload(TINY_MANUAL)

    def queries(more):
        for kind in ("scan", "manual"):
            crowd(lab.project.pk, kind, more)
        counts = {}
        for path in list_paths(lab.project.pk):
            with CaptureQueriesContext(connection) as captured:
                lab.admin.ok("get", path.replace("search=7", "search=n"))
            counts[path] = len(captured)
        return counts

    assert queries(8) == queries(60)
    assert lab.admin.ok("get", "work/")["count"] == 2 * 69
