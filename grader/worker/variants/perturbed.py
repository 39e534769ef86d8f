"""Reruns the reference under slightly different conditions, to see what its answers depend on.

An *accident* is something that may differ between two right solutions or two runs: random numbers,
the clock, the order of a set, or the last digits of a float. Building must know if an answer
depends on an accident, or right code would lose points. So `record/variants.py` makes *variants*:
copies of the reference, rewritten to call this module. For example, a set passes through
`reordered`, and a float through `nudged`. Student code never runs with this module.

A variant runs in several *turns*, numbered from 0, and each turn perturbs differently. Here, a
*stand-in* is a class that replaces a built-in class, as `Set` replaces `set`.
"""

from __future__ import annotations

import datetime
import itertools
import math
import operator
import os
import struct
import sys
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from grader.wire.protocol import DRIVERS
from grader.worker import chance, channel, import_hooks
from grader.worker.imports import namespace
from grader.worker.variants.perturbed_data import errors, largest, with_floats

# 37 years and some months, days, hours, minutes and seconds, so that each part of a date moves.
_LATER = datetime.timedelta(days=37 * 365 + 137, hours=7, minutes=23, seconds=19)
# Rounding noise is taken to be at most this many units in a float's last binary place.
_MOST_PLACES_OFF = 8
_FACTORS = [
    1 + sign * places * sys.float_info.epsilon
    for places in range(1, _MOST_PLACES_OFF + 1)
    for sign in (1, -1)
]
_bytes_of = struct.Struct("<d").pack
# The relative change that moves a float such as 2.5 off a rounding tie.
_NEAR_A_TIE = 1e-12
# A float counts as a short decimal if about this many significant digits describe it.
_EXACT_DIGITS = 11
_TINY, _HUGE = 1e-100, 1e9  # beyond these, no float stands for a short decimal
# By a float's number of whole digits, the factor that makes its short decimal a whole number.
_UNITS: dict[int, int] = {digits: 10 ** (_EXACT_DIGITS - digits) for digits in range(-100, 10)}
_alternating = itertools.cycle((0, 1))
_turn = 0
_applied: set[str] = set()


def apply(accidents: list[str], turn: int) -> None:
    """Switches on the named accidents for this process, in the manner of this `turn`.

    "same clock" and "same order" are controls. They install the stand-ins but perturb nothing,
    which shows whether the stand-ins alone change the answer.
    """
    global _turn
    _turn = turn
    changes: dict[str, Callable[[], None]] = {
        "chance": _change_chance,
        "clock": lambda: _change_clock(_LATER),
        "same clock": lambda: _change_clock(datetime.timedelta()),
        "order": _change_order,
        "same order": _hide_stand_ins,
        "no floats": lambda: None,
    }
    for accident in accidents:
        if accident in changes and accident not in _applied:
            _applied.add(accident)
            changes[accident]()


def _change_chance() -> None:
    chance.vary(_turn)


class _Impostor(type):
    """The type of a class that passes for its base in `isinstance` and `issubclass`."""

    def __instancecheck__(cls, value: object) -> bool:
        return cls.__subclasscheck__(type(value))

    def __subclasscheck__(cls, kind: type) -> bool:
        if cls.__module__ != __name__:  # a subclass of the reference's own
            return type.__subclasscheck__(cls, kind)
        return issubclass(kind, cls.__bases__[-1])

    def __repr__(cls) -> str:
        return type.__repr__(cls.__bases__[-1] if cls.__module__ == __name__ else cls)


def _change_clock(later: datetime.timedelta) -> None:
    """Patches `time` and `datetime` so that the present seems `later` than it is."""
    real_time, real_date, real_datetime = time.time, datetime.date, datetime.datetime

    def now() -> float:
        return real_time() + later.total_seconds()

    def from_seconds(convert: Callable[[float], Any]) -> Callable[..., Any]:
        return lambda seconds=None: convert(now() if seconds is None else seconds)

    def from_parts(convert: Callable[..., str], usual: int) -> Callable[..., str]:
        # `usual` is the full number of arguments. A missing last argument becomes the shifted time.
        return lambda *parts: convert(*(*parts, time.localtime())[:usual])

    def impostor(real: Any, **methods: Any) -> Any:
        methods["__new__"] = lambda _, *parts, **named: real(*parts, **named)
        members = {name: staticmethod(method) for name, method in methods.items()}
        return _Impostor(real.__name__, (real,), {**members, "__module__": __name__})

    drivers = vars(sys.modules[DRIVERS]) if DRIVERS in sys.modules else {}
    # Staff's drivers may already have run `from time import time`.
    drivers.update({name: now for name, value in drivers.items() if value is real_time})
    vars(time).update(
        time=now,
        time_ns=lambda: int(now() * 1e9),
        localtime=from_seconds(time.localtime),
        gmtime=from_seconds(time.gmtime),
        ctime=from_seconds(time.ctime),
        asctime=from_parts(time.asctime, 1),
        strftime=from_parts(time.strftime, 2),
    )
    vars(datetime).update(
        date=impostor(real_date, today=lambda: real_date.fromtimestamp(now())),
        datetime=impostor(
            real_datetime,
            today=lambda: real_datetime.fromtimestamp(now()),
            now=lambda tz=None: real_datetime.fromtimestamp(now(), tz),
            utcnow=lambda: real_datetime.fromtimestamp(now()),
        ),
    )


def _change_order() -> None:
    listdir = os.listdir
    vars(os)["listdir"] = lambda *folder: _in_other_order(listdir(*folder))
    _hide_stand_ins()


def _hide_stand_ins() -> None:
    """Makes `type(value)` give the real `set` in the check's code and in staff's drivers."""
    namespace["__builtins__"]["type"] = _real_type
    if DRIVERS in sys.modules:
        _hide_stand_ins_from(sys.modules[DRIVERS])
    else:
        import_hooks.after_import(DRIVERS, _hide_stand_ins_from)


def _hide_stand_ins_from(module: object) -> None:
    vars(module).setdefault("type", _real_type)


def _real_type(*arguments: Any) -> type:
    kind: type = type(*arguments)
    return kind.__bases__[-1] if kind in (Set, FrozenSet) else kind


def _in_other_order(members: list[Any]) -> list[Any]:
    """Rotates the members on odd turns and reverses them on even turns, except in a control."""
    if "order" in _applied:
        return members[1:] + members[:1] if _turn % 2 else members[::-1]
    _require_steady_order(members)
    return members


def _require_steady_order(members: Iterable[Any]) -> None:
    """Raises if a set's order depends on memory addresses, which a control cannot reproduce.

    Building draws no conclusion from a variant that raises.
    """
    if any(map(_hashes_by_address, members)):
        raise RuntimeError("The same order can't be had.")


def _hashes_by_address(value: Any) -> bool:
    if isinstance(value, tuple | frozenset):
        return any(map(_hashes_by_address, value))
    kind: Any = type(value)
    return kind.__hash__ is object.__hash__


class _Reordered:
    """Makes a set give its members in another order, and likewise the sets that it makes."""

    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        return iter(_in_other_order(list(super().__iter__())))  # type: ignore[misc]

    def __repr__(self) -> str:
        members = "{" + ", ".join(map(repr, self)) + "}" if self else ""
        return members if members and type(self) is Set else f"{type(self).__name__}({members})"


class Set(_Reordered, set[Any], metaclass=_Impostor):
    """Stands for `set` in the reference."""

    def pop(self) -> Any:
        members = list(self)
        if not members or "order" not in _applied:
            return super().pop()
        self.remove(members[0])
        return members[0]


class FrozenSet(_Reordered, frozenset[Any], metaclass=_Impostor):
    """Stands for `frozenset` in the reference."""


Set.__name__, FrozenSet.__name__ = "set", "frozenset"


def stand_in_for(kind: type) -> type:
    """Returns a type's stand-in, if any, so that `type(value) is set` stays true in a variant."""
    stand_ins: dict[type, type] = {set: Set, frozenset: FrozenSet}
    return stand_ins.get(kind, kind)


def reordered(value: Any) -> Any:
    """The value, or if it is a set, a copy that gives its members in another order."""
    if type(value) not in (set, frozenset):
        return value
    if "order" not in _applied:  # even a copy may have another order
        _require_steady_order(value)
        return value
    return stand_in_for(type(value))(value)


def distinct_backwards(candidates: Iterable[Any]) -> list[Any]:
    """Reverses the candidates of `min` or `max`, so that a tie is won by another candidate.

    Duplicates are dropped first, or a repeat of the first candidate could win again.
    """
    return list({repr(candidate): candidate for candidate in candidates}.values())[::-1]


def rehashed(value: Any) -> int:
    """Stands for `hash`, which for a text differs from one Python process to the next."""
    return hash(f"{_turn} {value}") if type(value) is str else hash(value)


def nudged(value: Any) -> Any:
    """Adds rounding noise to a float, or to the floats in an array. Other values are unchanged."""
    if isinstance(value, float):
        # The checksum picks the size and sign, so equal floats get equal noise within a turn.
        return value * _FACTORS[zlib.crc32(_bytes_of(value), _turn) % len(_FACTORS)]
    if type(value) is int:  # the commonest other value, which this spares a slower test
        return value
    return with_floats(value, lambda floats: floats + floats * _errors(floats))


def blurred(value: Any) -> Any:
    """Adds noise to the result of a sum or a solver, in proportion to its largest item."""
    if type(value) is tuple:
        return tuple(map(blurred, value))
    if isinstance(value, float):
        return nudged(value)
    return with_floats(value, lambda floats: floats + largest(floats) * _errors(floats))


def _errors(floats: Any) -> Any:
    return errors(floats, _turn, _MOST_PLACES_OFF)


def nudged_terms(terms: Any) -> Any:
    """The terms of a sum, each nudged: where they cancel out, that is the noise in the result."""
    return list(map(nudged, terms)) if type(terms) in (list, tuple) else with_floats(terms, nudged)


def off_the_tie(value: Any) -> Any:
    """A float that is about to be rounded, moved just enough to break a tie.

    Turn 0 moves every float down, turn 1 moves it up, and turn 2 goes each way in turn.
    """
    factor = 1 + _NEAR_A_TIE if (next(_alternating) if _turn == 2 else _turn) else 1 - _NEAR_A_TIE

    def moved(floats: Any) -> Any:
        if "no floats" in _applied:
            channel.finish()
        return floats * factor

    return moved(value) if isinstance(value, float) else with_floats(value, moved)


def exactly(name: str, left: Any, right: Any) -> Any:
    """Does the arithmetic `operator.<name>` as if on exact decimals: 0.1 + 0.2 gives 0.3."""
    result = getattr(operator, name)(left, right)
    if not isinstance(result, float):
        return result
    if name in {"floordiv", "ifloordiv", "mod", "imod"}:  # 0.3 // 0.1 is 3, and not 2
        quotient = cleaned(left / right)
        if quotient.is_integer():
            return 0.0 if name.endswith("mod") else quotient
    is_sum = name in {"add", "iadd", "sub", "isub"}
    return cleaned(result, max(abs(left), abs(right)) if is_sum else 0)


def cleaned(value: Any, scale: float = 0) -> Any:
    """The short decimal that a float is but for noise, as 58 is for 57.99999999999999.

    Any other value is returned as it is. Noise is relative to the value, or to a larger `scale`.
    """
    if not isinstance(value, float):
        return value
    if "no floats" in _applied:
        channel.finish()
    size = abs(value)
    if not _TINY < (scale := size if size > scale else scale) < _HUGE:
        return value
    unit = _UNITS[math.ceil(math.log10(scale))]
    short = round(value * unit) / unit  # far quicker than rounding to decimal places
    return short if abs(short - value) <= _MOST_PLACES_OFF * math.ulp(scale) else value
