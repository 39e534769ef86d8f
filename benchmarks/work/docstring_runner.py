"""The submission of benchmarks/libraries.py, which appends `EXAMPLES` and `SECONDS` to it."""

import contextlib
import doctest
import importlib
import io
import signal
import socket
import sys
import warnings

CUSTOMARY_NAMES = {"np": "numpy", "pd": "pandas", "nx": "networkx", "sm": "statsmodels.api"}
LENIENT = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


class Endings(Exception):
    """Carries how each example ended into the grader's report."""


class TooSlow(BaseException):
    """An example has used up its CPU time."""


def stop(*_):
    raise TooSlow


def refuse_network(event, arguments):
    """Keeps an example that the benchmark failed to skip from trying a host, even unconfined."""
    if event == "socket.connect" and arguments[0].family == socket.AF_UNIX:
        return  # multiprocessing talks to its own fork server
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        raise ConnectionError("The benchmark uses no network.")


def namespace(module, statements):
    names = dict(vars(importlib.import_module(module)), __name__="__main__")
    for name, library in CUSTOMARY_NAMES.items():
        if any(f"{name}." in source for source, _ in statements):
            names.setdefault(name, importlib.import_module(library))
    return names


def problems(module, statements):
    """Yields each exception, and each output that isn't the one in the docstring."""
    names = namespace(module, statements)
    signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)  # noqa: F821
    for number, (source, expected) in enumerate(statements):
        try:
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(compile(source, "<example>", "single"), names)
        except Exception as error:
            if "Traceback" not in expected:
                yield f"{type(error).__name__}@{number}"
        else:
            checker = doctest.OutputChecker()
            if expected and not checker.check_output(expected, printed.getvalue(), LENIENT):
                yield f"output@{number}"


def ending(module, statements):
    """The first problem, and the counts of problems and warnings. A report has little room."""
    try:
        with warnings.catch_warnings(record=True) as warned:
            found = list(problems(module, statements))
    except TooSlow:
        return "slow"
    except Exception as error:
        return f"import {type(error).__name__}"[:38]
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        if "matplotlib.pyplot" in sys.modules:
            sys.modules["matplotlib.pyplot"].close("all")
    if found or warned:
        first = found[0] if found else warned[0].category.__name__
        return f"{first[-28:]} {len(found)}+{len(warned)}w"
    return "ok"


def run():
    sys.addaudithook(refuse_network)
    signal.signal(signal.SIGVTALRM, stop)
    raise Endings("<" + "|".join(ending(*example) for example in EXAMPLES) + ">")  # noqa: F821
