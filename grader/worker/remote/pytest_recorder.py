"""A pytest plugin that reports which tests exist and how each test ends.

It runs in the *host* (the trusted process that runs staff's tests outside the sandbox), or in the
job itself through `testing.py`. The caller runs `prepare_pytest`, `ResultPlugin.take` and
`run_pytest`, in that order. Each test gets its own CPU budget and random seed.

The plugin sends plain dicts, such as `{"begin": id, "seconds": 2}` and then `{"end": id, "outcome":
"passed"}`, which `runtime/pytest_host/results.py` parses.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
import re
import sys
import traceback
from collections.abc import Callable, Generator, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from grader.wire.encode import safe_repr
from grader.worker import chance
from grader.worker.remote import gradescope_utils
from grader.worker.remote.failed_statements import FailedStatement

_OPTIONS = "-q --tb=no --capture=sys --color=no -o console_output_style=classic"
# Built-in plugins that are switched off. They change no result, and they cost time.
_DISABLED_PLUGINS = (
    *("cacheprovider", "faulthandler", "warnings", "unraisableexception", "threadexception"),
    *("debugging", "pastebin", "setuponly", "setupplan"),
)
_REPORTER = "terminalreporter"
# The attribute in which Hypothesis keeps a test's settings.
_SETTINGS = "_hypothesis_internal_use_settings"


class _Unhooked:
    """Stands in for a plugin that other plugins look up by name, but has none of its hooks."""

    def __init__(self, plugin: object) -> None:
        self._plugin = plugin

    def __getattr__(self, name: str) -> Any:
        return getattr(self._plugin, name)


class ResultPlugin:
    """The plugin. It runs in a host, or with `inside: true` in the job."""

    def __init__(
        self,
        send: Callable[[dict[str, Any]], None],
        describe: Callable[[BaseException], dict[str, Any] | None],
        allow: Callable[[float], None],
    ) -> None:
        """`send` delivers a message, and `allow` starts a CPU budget.

        `describe` gives the details of an exception that student code raised.
        """
        self.tests: list[str] | None = None
        self.seconds = 0.0
        self.send = send
        self.describe = describe
        self.allow = allow
        # Whether to stop at the first failure, with one CPU budget for the whole run.
        self.stop_early = False
        # The names that tests expect from `import *`. `take` describes the entries.
        self.starred: list[list[str]] = []
        self.submitted: list[str] = []  # the student's modules
        # The message that will report the end of the running test.
        self.ending: dict[str, Any] = {}
        self._file = Path()  # the file of the running test
        self._subtests: list[tuple[Any, Any]] = []  # the `subTest` blocks that are running
        # The first failed subtest, by its error's id().
        self._in_subtest: dict[int, dict[str, Any]] = {}
        self._first_error: BaseException | None = None  # kept alive, so that its id() isn't reused
        self._opened: set[str] = set()

    def take(
        self,
        tests: list[str] | None,
        seconds: float,
        starred: list[list[str]],
        handed_in: list[str],
    ) -> None:
        """Sets what to run. Call this before any test file is imported.

        `tests` has the wanted tests' IDs, or is None for all tests. `seconds` is each test's CPU
        budget. `starred` has `[test file, module, name]` for each name that a test expects from
        `from module import *`. `handed_in` lists the student's files.
        """
        self.tests, self.seconds, self.starred = tests, seconds, starred
        gradescope_utils.install(handed_in)
        self.seed("")
        if tests is None and not self.stop_early:
            self._opened = _opened_files()

    def seed(self, identity: str) -> None:
        """Seeds every random generator from a test's or a fixture's id.

        For imports, the id is "".
        """
        chance.begin(identity)

    def pytest_addoption(self, parser: pytest.Parser) -> None:
        """Declares the options of the disabled plugin `debugging`, which other plugins read."""
        parser.addoption("--pdb", dest="usepdb", action="store_true")
        parser.addoption("--trace", action="store_true")

    def pytest_collection(self) -> None:
        """Starts the CPU budget for collecting the tests."""
        self.allow(self.seconds)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        """Takes the hooks of pytest's terminal reporter away, since nobody reads its report."""
        plugins = session.config.pluginmanager
        plugins.register(_Unhooked(plugins.unregister(name=_REPORTER)), _REPORTER)

    def pytest_runtestloop(self, session: pytest.Session) -> None:
        """Looks up a file's hooks only once, now that every conftest.py has been loaded."""
        vars(session)["gethookproxy"] = functools.cache(session.gethookproxy)

    def pytest_exception_interact(self, node: Any, call: pytest.CallInfo[Any]) -> None:
        """Reports a file whose tests can't be collected."""
        if isinstance(node, pytest.Collector) and call.excinfo:
            error = call.excinfo.value
            wrapped = isinstance(error, pytest.Collector.CollectError) and error.__cause__
            self.send({"uncollected": self._problem(wrapped or error, node.path)})

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        """Reports all tests, or else selects the wanted tests. Makes each test deterministic."""
        for path, module, name in self.starred:
            _fail_if_missing(str(config.rootpath / path), module, name)
        if "unittest.case" in sys.modules:
            self._watch_subtests(sys.modules["unittest.case"].TestCase)
        helpers = map(sys.modules.get, ("public", "helpers", "conftest"))
        for file in dict.fromkeys([*helpers, *(getattr(item, "module", None) for item in items)]):
            chance.adopt(file)
        for item in items:
            _overrule_settings(getattr(item, "obj", None))
        if self.tests is None:
            self.send({"collected": [_summary(item) for item in items]})
        else:
            wanted = set(self.tests)
            items[:] = [item for item in items if item.nodeid in wanted]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        """Runs one test with its own budget and seed, and reports its start and end."""
        marker = item.get_closest_marker("timeout")
        asked = marker and (marker.args[0] if marker.args else marker.kwargs.get("timeout"))
        seconds = float(asked or self.seconds)
        self.ending = {"end": item.nodeid, "outcome": "skipped"}
        self._file, self._in_subtest = item.path, {}
        # Pytest would search the source for a test's place and format each traceback, unread.
        vars(item).update(location=(item.nodeid, None, item.name), repr_failure=lambda _: "failed")
        gradescope_utils.scores.clear()
        gradescope_utils.standings.clear()
        if not self.stop_early:
            self.send({"begin": item.nodeid, "seconds": seconds})
            self.allow(seconds)
        self.seed(item.nodeid)
        done = yield
        # Gradescope's decorators let a test set a partial score, or a value for a leaderboard.
        if gradescope_utils.scores:
            self.ending["score"] = gradescope_utils.scores[-1]
        if gradescope_utils.standings:
            self.ending["standing"] = gradescope_utils.standings[-1]
        self.finish(item)
        return done

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, request: Any) -> Generator[None, object, object]:
        """Seeds a shared fixture separately, so that the order of the tests doesn't matter."""
        if request.scope == "function":
            return (yield)
        self.seed(f"{request.node.nodeid} {request.fixturename} {request.param_index}")
        try:
            return (yield)
        finally:
            self.seed(self.ending["end"])

    def finish(self, item: pytest.Item) -> None:
        """Sends how the test ended."""
        self.send(self.ending)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """Notes the outcome, which is the first failure of setup, call and teardown."""
        report = yield
        if self.ending["outcome"] != "failed":
            if report.failed:
                error = call.excinfo.value if call.excinfo else AssertionError(str(report.longrepr))
                problem = self._in_subtest.get(id(error)) or self._problem(error, item.path)
                self.ending.update(outcome="failed", **problem)
                self.ending["printed"] = report.capstdout[:2000]
            elif report.when == "call":
                self.ending["outcome"] = report.outcome
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Records which subtest failed, if the test uses pytest's own `subtests` fixture."""
        if report.failed and "subtest" not in self.ending:
            self.ending["subtest"] = (report.head_line or "").removeprefix(report.location[2])[:500]

    def send_done(self, status: int) -> None:
        """Sends the last message of a run."""
        self.send({"done": int(status), "opened": sorted(self._opened)})

    def calls(self, statement: FailedStatement) -> str:
        """The calls of the student's code that led to a failure, with their arguments."""
        try:
            return statement.calls(self.submitted)
        except Exception:  # looking at the student's objects may run their code
            return ""

    def _watch_subtests(self, test_case: Any) -> None:
        """Records a failure as it leaves its `subTest` block. pytest may only see it much later."""
        usual = test_case.subTest

        @contextlib.contextmanager
        def sub_test(case: Any, /, *message: Any, **parameters: Any) -> Iterator[None]:
            with usual(case, *message, **parameters):
                self._subtests.append((message, parameters))
                try:
                    yield
                except (Exception, pytest.fail.Exception) as error:
                    if not self._in_subtest and type(error).__name__ != "SkipTest":
                        name = ", ".join(_subtest_name(*each) for each in self._subtests)
                        problem = {**self._problem(error, self._file), "subtest": f"({name[:500]})"}
                        self._first_error, self._in_subtest = error, {id(error): problem}
                    raise
                finally:
                    self._subtests.pop()

        test_case.subTest = sub_test

    def _problem(self, error: BaseException, file: Path) -> dict[str, Any]:
        """Describes an exception, as the fields of a message."""
        statement = FailedStatement(error, file)
        notes = [*map(str, getattr(error, "__notes__", ()))]
        if not isinstance(error, AssertionError | pytest.fail.Exception):
            notes = statement.expectations()[-1:] + notes
        calls = self.calls(statement)
        try:
            text = str(error) if isinstance(error, AssertionError) else ""
            text = text or "".join(traceback.format_exception_only(error)[:1])
        except Exception:
            text = type(error).__name__
        return {
            "line": statement.text()[:1000],
            "calls": calls[:3000],
            "text": re.sub(r"(?m)\n *Use -v.*|,? use .?-vv.? to show", "", text.strip()[:3000]),
            "notes": "\n".join(notes)[:2000],
            "error": self.describe(error),
        }


def _fail_if_missing(path: str, module: str, name: str) -> None:
    """If `import *` didn't supply a name, makes its use fail, and not fall back on a builtin."""

    def missing(*_: Any, **__: Any) -> None:
        pytest.fail(f"{module} doesn't define `{name}`.")

    if module in sys.modules and not hasattr(sys.modules[module], name):
        for loaded in list(sys.modules.values()):
            if type(loaded) is ModuleType and str(vars(loaded).get("__file__")) == path:
                setattr(loaded, name, missing)


def _subtest_name(message: tuple[Any, ...], parameters: dict[str, Any]) -> str:
    named = [f"{name}={safe_repr(value, 200)}" for name, value in parameters.items()]
    return ", ".join([*(safe_repr(value, 200) for value in message), *named])


def _summary(item: pytest.Item) -> dict[str, Any]:
    test = getattr(item, "obj", None)
    marks = {key: getattr(test, f"__{key}__", None) for key in gradescope_utils.MARKS}
    is_unittest = hasattr(getattr(item, "cls", None), "shortDescription")
    title = (inspect.getdoc(test) or "").partition("\n")[0] if is_unittest else ""
    code = getattr(inspect.unwrap(test), "__code__", None) if test else None
    names = list(code.co_names) if code else []
    return {"id": item.nodeid, "title": title, "names": names, **marks}


def prepare_pytest() -> None:
    """Makes pytest ignore this machine's settings.

    Call this before `ResultPlugin.take`, or every file that is read here would count as opened by
    the tests.
    """
    os.environ.pop("PYTEST_ADDOPTS", None)
    os.environ.pop("PYTEST_PLUGINS", None)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    Path("pytest.ini").write_text("[pytest]\nmarkers = timeout\n")
    if any(b"hypothesis" in path.read_bytes() for path in Path().rglob("*.py")):
        _seed_hypothesis()


def run_pytest(files: list[str], recorder: ResultPlugin, further: Sequence[str] = ()) -> None:
    """Runs test files in the current folder, with `further` options.

    Call `prepare_pytest` first.
    """
    options = [*_OPTIONS.split(), "-c", "pytest.ini", "--rootdir=.", "--confcutdir=."]
    options += [f"-pno:{plugin}" for plugin in _DISABLED_PLUGINS]
    options += ["-x"] if recorder.stop_early else ["--continue-on-collection-errors"]
    recorder.send_done(pytest.main([*options, *further, *files], plugins=[recorder]))


def _opened_files() -> set[str]:
    """Returns a live set of the current folder's files that are imported or opened from now on.

    A file that is named in a program's arguments counts as opened.
    """
    folder, opened = os.getcwd() + os.sep, set()

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "subprocess.Popen":  # on Windows, the arguments are one text by now
            for word in arguments[1].split() if isinstance(arguments[1], str) else arguments[1]:
                audit("open", (os.path.join(os.fsdecode(arguments[2] or ""), os.fsdecode(word)),))
        elif event == "open" and isinstance(arguments[0], str | bytes | os.PathLike):
            path = os.path.realpath(os.fsdecode(arguments[0]))
            if path.startswith(folder):
                opened.add(path.removeprefix(folder).replace(os.sep, "/"))

    sys.addaudithook(audit)
    return opened


def _seed_hypothesis() -> None:
    # The word may have been in a comment; a real import will fail anyway.
    if not find_spec("hypothesis"):
        return
    from hypothesis import settings

    settings.register_profile("grader", _repeatable(settings.get_profile("default")))
    settings.load_profile("grader")


def _overrule_settings(test: Any) -> None:
    """Makes a Hypothesis test deterministic, whatever its `@settings` or conftest.py say."""
    own = getattr(getattr(test, "__func__", test), "__dict__", {})
    if _SETTINGS in own:
        own[_SETTINGS] = _repeatable(own[_SETTINGS])


def _repeatable(parent: Any) -> Any:
    from hypothesis import HealthCheck, Phase, settings

    phases = (Phase.explicit, Phase.generate, Phase.shrink)
    return settings(
        parent,
        derandomize=True,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        phases=[phase for phase in phases if phase in parent.phases],
    )
