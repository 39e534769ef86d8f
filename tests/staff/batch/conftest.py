import pytest
from harness import write
from staff.batch.classes import LATE, SPEC, new_course, zipped


@pytest.fixture(scope="session")
def course(tmp_path_factory):
    return new_course(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="session")
def strict_course(tmp_path_factory):
    """With a late policy, and points that staff mark."""
    return new_course(tmp_path_factory.mktemp("course"), SPEC + LATE)


@pytest.fixture(params=["folder", "zip"])
def download(request, tmp_path):
    if request.param == "zip":
        return lambda files: zipped(tmp_path / "class.zip", files)
    return lambda files: write(tmp_path / "class", files)
