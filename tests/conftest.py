import os
import shutil

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("harness", "staff.package.shipped")

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """One for the whole run, so that the course is built once and the user's is left alone."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADER_CACHE", str(shared / "cache"))
        patch.delenv("GRADER_SANDBOX", raising=False)
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or every command compiles anew
        yield


@pytest.fixture(scope="session")
def require_sandbox():
    """Skips where a way to confine isn't to be had, except in CI, which must try them all."""
    from grader.runtime.sandbox import obstacle

    def require(method):
        if method != "none" and (reason := obstacle(method)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{method} {reason}")

    return require


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
