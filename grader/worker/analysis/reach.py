"""Which definitions of a student's code use or call which others."""

from __future__ import annotations

from collections.abc import Callable

from grader.worker.analysis.uses import Call, Unit


def named(units: list[Unit], names: list[str]) -> list[Unit]:
    """The definitions of these names, with those inside them."""
    return [unit for unit in units if any(f"{unit.name}.".startswith(f"{n}.") for n in names)]


def reached(units: list[Unit], names: list[str]) -> list[Unit]:
    """The definitions of these names, and all that they use."""
    return with_mentioned(units, named(units, names))


def with_mentioned(units: list[Unit], start: list[Unit]) -> list[Unit]:
    """The units to start from, and all that they mention, directly or not."""
    return _followed(units, start, _mentions)


def _followed(
    units: list[Unit], start: list[Unit], leads_to: Callable[[Unit, Unit], bool]
) -> list[Unit]:
    found = list(dict.fromkeys(start))
    for unit in found:  # grows as mentions are followed
        known = set(found)
        found += [other for other in units if other not in known and leads_to(unit, other)]
    return found


def _mentions(unit: Unit, other: Unit) -> bool:
    outermost, dot, rest = other.name.partition(".")
    return (
        outermost in unit.mentions
        or other.name in unit.mentions
        or (bool(dot) and f".{rest.rpartition('.')[2]}" in unit.mentions)
        or other.name.startswith(f"{unit.name}.")
    )


def run_by(units: list[Unit], start: list[Unit]) -> list[Unit]:
    """The units to start from, and those that they may run.

    This is narrower than `with_mentioned`: an inner function or a method has to be named too.
    """
    return _followed(units, start, _may_run)


def _may_run(unit: Unit, other: Unit) -> bool:
    owner, dot, name = other.name.rpartition(".")
    if other.name in unit.mentions or (dot and f".{name}" in unit.mentions):
        return True
    is_implicit = name.startswith("__") and name.endswith("__")
    return owner in unit.mentions and (is_implicit or "getattr" in unit.mentions)


def mark_recursion(units: list[Unit]) -> None:
    """Adds the use of `recursion` at each call that leads back to its caller."""
    by_name: dict[str, list[Unit]] = {}
    for unit in units:
        by_name.setdefault(unit.name, []).append(unit)

    def targets(caller: Unit, call: Call) -> list[Unit]:
        """The units that a call may run. Two files may define one name: `f` and `helper.f`."""
        namesakes = by_name.get(call.name, [])
        fitting = [unit for unit in namesakes if (unit.file != caller.file) == call.is_imported]
        return fitting or namesakes

    for unit in units:
        for call in unit.calls:
            seen = list(targets(unit, call))
            for callee in seen:  # grows as calls are followed
                for onward in callee.calls:
                    seen += [other for other in targets(callee, onward) if other not in seen]
            if unit in seen:
                unit.uses.append(("recursion", call.line))
