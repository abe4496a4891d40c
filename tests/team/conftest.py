import pytest

from tests.harness.ops import change, label, paint

BOX = {
    "center": [0, 0, 0],
    "axes": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    "lengths": [1, 1, 0],
    "front": [0, 1, 0],
    "up": [0, 0, 1],
}


class Review:
    """One document's review, through the API."""

    def __init__(self, lab, owner):
        self.lab, self.owner, self.path = lab, owner, f"documents/{owner['document']}"

    def act(self, person, action, *phases, **more):
        """The refusal, if there is one."""
        body = {"action": action} | ({"phases": phases} if phases else {}) | more
        return person.post(f"/api/{self.path}/review/", body).json().get("detail")

    def do(self, person, action, *phases, **more):
        assert self.act(person, action, *phases, **more) is None

    def get(self, what, person=None):
        return (person or self.lab.admin).ok("get", f"{self.path}/{what}/")

    @property
    def statuses(self):
        return [phase["status"] for phase in self.get("review")["phases"]]

    @property
    def findings(self):
        return {finding["key"].split(":")[0]: finding for finding in self.get("checks")["findings"]}


@pytest.fixture
def review_of(lab):
    return lambda owner: Review(lab, owner)


@pytest.fixture
def finished(lab, scan, review_of):
    """The sheet, annotated so that no check finds anything."""
    lab.annotator.edit(scan, label("floor"), label("rug"), paint("floor", 0, 100), paint("rug", 100, 100))
    lab.annotator.edit(scan, change("floor", "box", **BOX), change("rug", "box", **BOX))
    return review_of(scan)
