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


@pytest.fixture
def visit(browser):
    """Opens a file in the browser, where it must cause no error and load nothing else."""
    page, errors, requests, visited = browser.new_page(), [], set(), set()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.on("request", lambda request: requests.add(request.url.partition("#")[0]))

    def open_file(path, fragment="", width=1280):
        visited.add(path.as_uri())
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri() + fragment)
        return page

    yield open_file
    page.close()
    assert (errors, requests) == ([], visited)
