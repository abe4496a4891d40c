"""Prepared queries lean on Django's private parts, so each upgrade of Django must pass these."""

from datetime import timedelta
from uuid import uuid4

from django.db.models import F
from django.utils import timezone

from annotator.core.prepared import prepared
from annotator.projects.models import Job


def make_jobs(lab):
    titles = ("a", "100% 'odd'", "%s")
    return [
        Job.objects.create(project=lab.project, title=title, attempts=number, arguments={"n": number})
        for number, title in enumerate(titles)
    ]


def test_it_gives_what_the_queryset_gives_and_is_built_once_for_each_shape(lab):
    jobs, builds = make_jobs(lab), []

    def query(ids, title, least, since, as_rows):
        builds.append(as_rows)
        found = Job.objects.filter(pk__in=ids, attempts__gte=least, created_at__gt=since).exclude(title=title)
        found = found.order_by("attempts")
        return found.values_list("id", "arguments", "created_at", "is_cancelled") if as_rows else found

    ids, earlier = [job.pk for job in jobs], timezone.now() - timedelta(days=1)
    cases = [
        (ids, "a", 0, earlier, True),
        (ids, "%s", 1, earlier, True),
        (ids, "", 0, timezone.now(), True),
        ([ids[1], uuid4()], "", 0, earlier, True),
        (ids, "100% 'odd'", 0, earlier, False),
    ]
    run = prepared(query)
    answers = [run(*case) for case in cases]
    assert builds == [True, True, False]
    assert answers == [list(query(*case)) for case in cases]
    assert [len(each) for each in answers] == [2, 1, 0, 1, 2]
    assert answers[-1][1].arguments == {"n": 2}


def test_it_updates_with_values_and_expressions(lab):
    first, second, _ = make_jobs(lab)
    advance = prepared(
        lambda pk, by, text: (Job.objects.filter(pk=pk), {"progress": F("progress") + by, "message": text})
    )
    for job, by in ((first, 0.25), (first, 0.5), (second, 0.125)):
        assert advance(job.pk, by, f"by {by}") == []
    stored = Job.objects.order_by("attempts").values_list("progress", "message")
    assert list(stored) == [(0.75, "by 0.5"), (0.125, "by 0.125"), (0, "")]
