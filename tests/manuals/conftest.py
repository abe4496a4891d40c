import pytest


@pytest.fixture
def manual_of(lab):
    def make(files, **fields):
        job = lab.admin.upload(files, **fields)
        assert job["status"] == "done", job
        return lab.admin.ok("get", f"manuals/{job['result']['manuals'][0]}/")

    return make
