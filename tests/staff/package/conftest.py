import pytest

pytest.register_assert_rewrite("staff.package.shipped")


@pytest.fixture(scope="package")
def every_kind(tmp_path_factory):
    from staff.package.shipped import copy_every_kind  # only once its asserts are registered

    return copy_every_kind(tmp_path_factory.mktemp("every_kind"))
