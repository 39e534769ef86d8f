"""The package as a user gets it, away from this checkout."""

import os
import subprocess
import sys
import sysconfig
import tarfile
import urllib.request
import zipfile

import pytest
from harness import REPOSITORY, write

from grader.model.installation import DISTRIBUTION, VERSION


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
def test_a_term_with_the_wheel_that_the_sdist_gives(tmp_path):
    # With neither `--sdist` nor `--wheel`, this builds the wheel from the sdist.
    run(sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, REPOSITORY)
    stem = f"{DISTRIBUTION.replace('-', '_')}-{VERSION}"
    wheel = tmp_path / f"{stem}-py3-none-any.whl"
    with tarfile.open(tmp_path / f"{stem}.tar.gz") as sdist:
        tops = {name.split("/")[1] for name in sdist.getnames()} - {".gitignore"}
    assert tops == {"grader", "pyproject.toml", "PKG-INFO", "README.md", "CHANGELOG.md"}
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if not name.startswith(f"{stem}.dist-info/")}
    files = [path for path in REPOSITORY.glob("grader/**/*") if path.is_file()]
    assert "grader/py.typed" in packed
    assert packed == {p.relative_to(REPOSITORY).as_posix() for p in files if p.suffix != ".pyc"}

    library, course = tmp_path / "library", tmp_path / "course"
    install = ["install", "--no-deps", "--no-index", "--target", library, wheel]
    run(sys.executable, "-m", "pip", *install)
    course.mkdir()
    # Without `site`, the dependencies are found but the editable checkout isn't.
    path = os.pathsep.join([str(library), sysconfig.get_path("purelib")])
    options = {"cwd": course, "env": {**os.environ, "PYTHONPATH": path}}
    grader = [sys.executable, "-S", library / "bin/grader"]
    run(*grader, "new", "demo", **options)
    assert "Score: 10/10" in run(*grader, "grade", "demo", "reference/demo", **options)

    printed = run(*grader, "kit", "demo", "-o", "kit", **options)
    assert "README.md is still the example" in printed
    assert "The kit has no checks" not in printed
    assert "No itertools" in run(sys.executable, "-S", course / "kit/check.py", "--list")

    write(course, {"class/ann/demo.py": "def running_total(numbers):\n    return numbers\n"})
    run(*grader, "batch", "demo", "class", "-o", "out", **options)
    assert "ann" in (course / "out/report.html").read_text("utf-8")
    mark = [*grader, "mark", "out", "--as", "me", "--no-browser"]
    with subprocess.Popen(mark, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            address = server.stdout.readline().removeprefix("Mark at ").strip()
            without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with without_proxy.open(address, timeout=60) as reply:
                page = reply.read().decode()
        finally:
            server.kill()
    script = next(library.rglob("marking.js")).read_text("utf-8")
    assert script.strip() in page
