"""Draws a check's inputs with Hypothesis. An input is the encoded list of its given values.

For `given: {a: integers(), b: text()}`, one input (or `case`) is JSON such as `[3,"ab"]`. The
lock stores what `draw_values` draws. Shrinking a failure uses `search` directly.

A `Window` narrows Hypothesis's strategies to a few values, such as -1 to 1, so that ties and
boundaries occur often. `Window(None)` leaves the full ranges. `salt` is mixed into the random
seed. `StaffCode` holds staff's imported modules, such as helpers.py.
"""

from __future__ import annotations

import builtins
import contextlib
import json
import tempfile
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import hypothesis
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import Unsatisfiable

from grader.model.errors import Mistake, did_you_mean
from grader.runtime.checks.base import Generated
from grader.runtime.checks.common.expressions import compiled, expression_names
from grader.runtime.session.staff_code import TRUSTED_FILES, StaffCode
from grader.runtime.suite import Suite
from grader.staff.build.inputs.advice import AS_A_VALUE, explain_strategy
from grader.staff.build.inputs.functions import SourceEncoder
from grader.staff.build.inputs.narrowing import WIDEST_REACH, Window, thresholds
from grader.staff.spec.refusals import Refusals
from grader.staff.syntax import parsed
from grader.wire.decode import Malformed
from grader.wire.encode import Unsendable

# Hypothesis repeats itself, so it gets this many tries for each distinct input that is wanted.
_TRIES_FOR_EACH = 8

Held = tuple[str, set[str]]
"""An input, and the `given` names that keep its values while the other names are drawn."""


class StopSearch(BaseException):
    """Ends a search. Hypothesis would take an Exception for a failure, and shrink it."""


def size(case: str) -> tuple[int, str]:
    """The key that sorts inputs, smallest first."""
    return len(case), case


def draw_values(check: Generated, suite: Suite, salt: object, count: int) -> list[str]:
    """Distinct inputs, smallest first. Change `salt` for a different sample.

    Close any StaffCode first, because this imports helpers.py again.
    """
    whole = Window(None)
    wide = distinct(check, suite, whole, salt, count, {})
    if not wide:
        raise nothing_drawn()
    # Keep a third of the full-range inputs, and share the rest among the narrow windows. If fewer
    # than `count` were found, the strategies have few values and all are kept. The dicts serve as
    # ordered sets.
    chosen = dict.fromkeys(wide[::3] if len(wide) == count and whole.was_used else wide)
    windows = narrow_windows(suite)
    for done, window in enumerate(windows):
        share = (count - len(chosen)) // (len(windows) - done)
        if share and len(wide) == count:
            with contextlib.suppress(Mistake):  # a narrower domain may have nothing that fits
                chosen |= dict.fromkeys(distinct(check, suite, window, salt, share, chosen))
    return sorted(list(chosen | dict.fromkeys(wide))[:count], key=size)


def nothing_drawn() -> Mistake:
    """The mistake of strategies that give no value."""
    return Mistake(
        "These strategies yield nothing.",
        "Loosen their filters and bounds, or build the values rather than filter for them.",
        key=("given",),
    )


def narrow_windows(suite: Suite) -> list[Window]:
    """The narrow ranges from which values are drawn, besides the strategies' full ranges."""
    windows = [Window(1), Window(2, at_top=True), Window(4), Window(WIDEST_REACH)]
    if marks := thresholds(parsed(suite.reference | suite.provided).values()):
        windows.insert(1, Window(3, thresholds=marks))
    return windows


def written_values(check: Generated, suite: Suite) -> list[str]:
    """The inputs that the spec gives under `also`."""
    cases = []
    with contextlib.closing(StaffCode(suite)) as staff:
        for index, written in enumerate(check.also):
            values: dict[str, Any] = {}
            for name in check.given:
                with _mistakes_at("also", index, name):
                    scope = _scope(written[name], suite, staff) | values
                    values[name] = eval(compiled(written[name]), scope)
                    if isinstance(values[name], st.SearchStrategy):
                        cause = "`also` takes values, and this is a strategy."
                        raise Mistake(cause, "Write the value itself, such as `[1, 2]`.")
            cases.append(encoded(list(values.values()), suite))
    return cases


def search(
    check: Generated,
    suite: Suite,
    window: Window,
    salt: object,
    tries: int,
    visit: Callable[[str], None],
    staff: StaffCode | None = None,
    held: Held | None = None,
) -> None:
    """Calls `visit` with inputs until it raises StopSearch. An AssertionError starts shrinking."""
    with contextlib.ExitStack() as stack:
        set_hypothesis_home_dir(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(window.applied())
        # Imported anew, so that the strategies of helpers.py are made under this window.
        staff = staff or stack.enter_context(contextlib.closing(StaffCode(suite)))

        @hypothesis.seed(
            zlib.crc32(f"{suite.settings.seed} {check.name} {salt} {window.reach}".encode())
        )
        @settings(
            settings.get_profile("default"),
            max_examples=tries,
            phases=[Phase.generate, Phase.shrink],
            database=None,
            deadline=None,
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
        )
        @hypothesis.given(_strategy(check, suite, staff, held))
        def explore(values: list[Any]) -> None:
            with _aborting():
                case = encoded(values, suite)
            try:
                staff.inputs(case)
            except Malformed:  # such as a signalling NaN, which no comparison could handle
                hypothesis.reject()
            visit(case)

        try:
            explore()
        except _Abort as abort:
            raise abort.args[0] from None
        except (StopSearch, Unsatisfiable):
            pass


def distinct(
    check: Generated,
    suite: Suite,
    window: Window,
    salt: object,
    count: int,
    known: dict[str, None],
    held: Held | None = None,
) -> list[str]:
    """Up to that many inputs that are not `known`."""
    found: dict[str, None] = {}

    def visit(case: str) -> None:
        if case not in known:
            found[case] = None
        if len(found) == count:
            raise StopSearch

    tries = count * (2 if window.reach else _TRIES_FOR_EACH) + 20
    search(check, suite, window, salt, tries, visit, held=held)
    return list(found)


def _strategy(check: Generated, suite: Suite, staff: StaffCode, held: Held | None) -> Any:
    """One strategy for the list of all `given` values, of which later ones may use earlier ones."""
    makers: dict[str, Callable[[dict[str, Any]], Any]] = {}
    refusals = Refusals()
    for index, (name, text) in enumerate(check.given.items()):
        earlier = list(check.given)[:index]
        with refusals.noting(), _mistakes_at("given", name, strategy=text):
            makers[name] = _maker(text, _scope(text, suite, staff, earlier), earlier)
    refusals.raise_all()
    for name, value in zip(check.given, staff.inputs(held[0]), strict=True) if held else ():
        if held and name in held[1]:
            makers[name] = _always(value)

    @st.composite
    def inputs(draw_value: st.DrawFn) -> list[Any]:
        values: dict[str, Any] = {}
        for name, make in makers.items():
            with _aborting(), _mistakes_at("given", name, strategy=check.given[name]):
                values[name] = draw_value(make(values))
        return list(values.values())

    return inputs()


def _always(value: Any) -> Callable[[dict[str, Any]], Any]:
    return lambda _: st.just(value)


def _maker(text: str, scope: dict[str, Any], earlier: list[str]) -> Callable[[dict[str, Any]], Any]:
    """A function from the values drawn so far to the strategy that `text` describes."""
    code = compiled(text)

    def make(values: dict[str, Any]) -> Any:
        strategy = eval(code, scope | values)
        if not isinstance(strategy, st.SearchStrategy):
            fix = "For one value, write `just(value)`. For a choice, write `sampled_from([a, b])`."
            if callable(strategy):
                fix = f"Call it: `{text.strip()}()`."
            elif isinstance(strategy, list | tuple) and any(
                isinstance(item, st.SearchStrategy) for item in strategy
            ):
                fix = "For a list, write `lists(integers())`. For a pair, `tuples(text(), text())`."
            raise Mistake(f"`{text.strip()}` is not a strategy.", fix)
        return strategy

    if set(earlier).intersection(expression_names(text)):
        return make
    constant = make({})
    constant.validate()
    return lambda _: constant


def _scope(text: str, suite: Suite, staff: StaffCode, bound: list[str] | None = None) -> Any:
    """The names that an expression may use. Given `bound`, any other unknown name is refused."""
    scope = {"st": st, "strategies": st, **{name: getattr(st, name) for name in st.__all__}}
    for file in reversed(TRUSTED_FILES):
        scope |= vars(staff.module(file[:-3])) if file in staff.files else {}
    origins = {name: suite.staff_names.get(name, "") for name in expression_names(text)}
    scope |= staff.scope(
        {n: module for n, module in origins.items() if module in suite.provided_modules}
    )
    for name in origins if bound is not None else ():
        if name not in scope and name not in (bound or ()) and not hasattr(builtins, name):
            fix = did_you_mean(name, scope) or "Define it in helpers.py, or give it earlier."
            raise Mistake(f"`{name}` is not defined here.", fix, undefined=name)
    return scope


def encoded(values: Any, suite: Suite) -> str:
    """The stored form of drawn values. Refuses what can't arrive in the sandbox as it is."""
    encoder = SourceEncoder(suite)
    try:
        case = json.dumps(encoder.encode(values), separators=(",", ":"))
    except Unsendable as problem:
        raise Mistake(f"An input {problem}.", "Draw smaller ones.", key=("given",)) from None
    if "Strategy" in str(encoder.met_opaque):
        raise Mistake("An input holds a strategy, and not a value.", AS_A_VALUE, key=("given",))
    if encoder.met_opaque:
        raise Mistake(
            f"An input holds a {encoder.met_opaque}, which can't be sent to the sandbox as it is.",
            "Draw plain data or provided types, and build the rest in `call` or a driver.",
            key=("given",),
        )
    return case


class _Abort(BaseException):
    """Carries a Mistake out through Hypothesis."""


@contextlib.contextmanager
def _aborting() -> Iterator[None]:
    try:
        yield
    except Mistake as mistake:
        raise _Abort(mistake) from None


@contextlib.contextmanager
def _mistakes_at(*key: str | int, strategy: str = "None") -> Iterator[None]:
    """Reports any error in the block as a Mistake at this key of the check.

    `strategy` is the text of the strategy that the block evaluates, if there is one.
    """
    try:
        yield
    except (Exception, SystemExit) as error:
        if type(error).__name__ == "UnsatisfiedAssumption":  # how `assume` says no
            raise
        mistake = explain_strategy(strategy, error)
        mistake.key = key
        raise mistake from None
