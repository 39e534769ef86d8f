import pytest
from staff.package.shipped import copy_every_kind


@pytest.fixture(scope="package")
def every_kind(tmp_path_factory):
    return copy_every_kind(tmp_path_factory.mktemp("every_kind"))
