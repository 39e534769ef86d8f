"""Fuzzes decoding, comparing and showing a reply's value. With atheris installed:

python tests/fuzz_decoder.py -max_total_time=600 -timeout=10
"""

import contextlib
import dataclasses
import enum
import json
import sys
import tempfile
import typing
from pathlib import Path

if __name__ == "__main__":
    import atheris

    instrumented = atheris.instrument_imports(include=["grader"])
else:
    instrumented = contextlib.nullcontext()

with instrumented:
    from grader.model.materials import Limits
    from grader.runtime.compare.display import display, mismatch
    from grader.runtime.compare.tolerance import Tolerance
    from grader.runtime.compare.values import difference
    from grader.runtime.reports.text import failure_text
    from grader.runtime.sandbox.job import Stopped
    from grader.runtime.session.failures import Explainer
    from grader.runtime.session.replies import ERROR, OBSERVED, read_reply
    from grader.wire.decode import Decoder, Malformed
    from grader.wire.encode import Encoder


class Colour(enum.Enum):
    RED = 1


class Point(typing.NamedTuple):
    x: object
    y: object


@dataclasses.dataclass(frozen=True, slots=True)
class Box:
    content: object


class Node:
    def __init__(self, next=None):
        self.next = next


PROVIDED = {__name__: sys.modules[__name__]}
EXPLAINER = Explainer({"task.py": b"def f():\n    pass\n"}, Limits())


def examples():
    import collections
    import datetime
    import decimal
    import fractions

    ring = Node(Node())
    ring.next.next = ring
    return [
        *(None, True, -1, 1 << 300, 0.5, float("nan"), 1j, "é\0", b"\xff", bytearray(1), range(3)),
        *([1, [2]], (1,), {1: "a"}, {1, "a"}, frozenset([(1, 2)]), collections.deque([1])),
        *(fractions.Fraction(1, 3), decimal.Decimal("1.5"), datetime.date(2000, 1, 1), Path("a")),
        *(datetime.timedelta(1), slice(1), Colour.RED, Point(1, [2]), {Box(1): Box(Box(2))}, ring),
    ]


EXPECTED = examples()


def read(line):
    """Returns normally for any bytes: a reply is judged, or found to be garbled."""
    try:
        reply = read_reply(line, {"value?": object, "error?": ERROR, **OBSERVED})
    except Stopped as stop:
        failure_text(EXPLAINER.stopped(stop, 1)).encode()
        return
    if "error" in reply:
        failure_text(EXPLAINER.observed(EXPLAINER.raised(reply["error"]), reply)).encode()
    try:
        got = Decoder(PROVIDED.__getitem__).decode(reply.get("value"))
    except Malformed:
        return
    display(got)
    for expected in EXPECTED:
        if found := difference(expected, got, Tolerance()):
            failure_text(mismatch(expected, got, found)).encode()


def seeds():
    error = {"names": ["NameError"], "text": "x", "frames": [["task.py", 1, "f"]]}
    replies = [{"value": Encoder(PROVIDED).encode(value)} for value in [*EXPECTED, object()]]
    replies += [{"error": error | {"name": "a", "near": ["b"]}, "printed": "p", "shown": ["s"]}]
    replies += [{"error": error | {"syntax": ["task.py", 1, 2]}}, {"stopped": "time"} | error]
    return [json.dumps(reply).encode() for reply in replies]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds()):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, corpus], read)
        atheris.Fuzz()
