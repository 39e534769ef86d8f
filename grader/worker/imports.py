"""Imports the student's modules, and finds the names that a check uses.

For the check `double(n)`, the grader requests `load` with `wanted={"double": ["lab"]}`. That
imports `lab.py` and puts its `double` into `namespace`, the globals in which the check's code runs.
`namespace` is separate from the student's modules and has its own copy of the builtins. The reply
is `{"ready": true}`, or says which import failed or which name is missing.

Many students leave a call of `input()` at the top level of a file. Nobody types during an import,
so the import ends at that call, and the functions defined so far are still graded.
"""

from __future__ import annotations

import builtins
import marshal
import os
import sys
from collections.abc import Callable
from importlib import machinery
from io import FileIO
from types import CodeType, FrameType, ModuleType
from typing import Any

from grader.worker import budget, channel, setup, streams, tracebacks

namespace: dict[str, Any] = {"__builtins__": dict(vars(builtins)), "__name__": "__check__"}
stepped: dict[str, Callable[[str, float], None]] = {}
"""What loads each module that is run in steps, given its name and the seconds for a cell."""
notebooks: dict[str, Callable[[ModuleType], None]] = {}
"""By a notebook's path, what runs its cells as a program in the given module."""
_failed: dict[str, dict[str, Any]] = {}  # the reply for each module that can't be imported
# The error reply for each module whose import ended early because the module asked for input.
_asked_for_input: dict[str, dict[str, Any]] = {}
_compiled: dict[tuple[str, bytes], bytes] = {}  # marshalled code, by a file's path and content
_MISSING = object()
_MOST_READS = 100  # a module that asks for input this often on import is caught in a loop


def load(
    wanted: dict[str, list[str]],
    required: list[str],
    lenient: list[str],
    stuck: list[str],
    seconds: float,
    borrowed: dict[str, str],
) -> None:
    """Puts each `wanted` name into `namespace`, from the first of its modules that has the name.

    A `lenient` name may be missing. A name that is not `required` may also mean the module of that
    name. `stuck` lists modules known to hang on import, and `seconds` is the CPU budget. `borrowed`
    maps a name to another module, whose definition replaces the student's.
    """
    _begin(stuck, seconds)
    for name, modules in wanted.items():
        value = _find(name, modules, or_module=name not in required)
        if value is not _MISSING:
            namespace[name] = value
        elif modules[0] in _failed:
            channel.send(_failed[modules[0]])
            channel.finish()
        elif name not in lenient and modules[0] in _asked_for_input:
            channel.send({**_asked_for_input[modules[0]], "undefined": name})
            channel.finish()
        elif name not in lenient:
            near = [
                found for module in modules if module not in _failed for found in _names_in(module)
            ]
            # `near` has the names that do exist, so that the grader can suggest a likely
            # misspelling.
            channel.send({"missing": name, "near": near[:400]})
            channel.finish()
    for name, source in borrowed.items():
        value = _find(name, [source], or_module=False)
        for modules in wanted.values():
            setattr(sys.modules[modules[0]], name, value)
        for module in _students_modules():
            if name in vars(module) and module.__name__ != source:
                setattr(module, name, value)
    streams.printed()
    if sys.stdout is not streams.stdout:
        streams.settle()
    channel.send_line(b'{"ready":true}\n')


def take_compiled(codes: dict[tuple[str, bytes], bytes]) -> None:
    """Takes the code of staff's files, which building would otherwise compile in every job."""
    _compiled.update(codes)


def load_modules(modules: list[str], stuck: list[str], seconds: float) -> None:
    """Imports the modules, and stops at the first that fails. `load` reports that failure."""
    _begin(stuck, seconds)
    for name in modules:
        if not _import(name):
            break
    channel.send_line(b'{"ready":true}\n')


def _begin(stuck: list[str], seconds: float) -> None:
    """Blocks the modules that are known to hang, and runs the cells that are due."""
    budget.allow(seconds)
    for name in stuck:
        # None in `sys.modules` makes an import of that name fail at once.
        sys.modules[name] = None  # type: ignore[assignment]
    for name in stepped:
        if name not in stuck:
            _import(name, seconds)


def unmet(requires: list[str], seconds: float) -> None:
    """Replies with the requirements, such as `Stack.push(item)`, that the student's code fails.

    Nothing is called: only signatures are checked. Each problem is the requirement and the
    parameters that the student's function takes, or "" if the attribute is missing.
    """
    import ast
    import inspect

    budget.allow(seconds)
    problems = []
    for required in requires:
        call = ast.parse(required, mode="eval").body
        owner, _, method = ast.unparse(getattr(call, "func", call)).partition(".")
        target = namespace[owner]
        count = len(getattr(call, "args", ()))
        if method and not isinstance(call, ast.Call) and not _has(target, method):
            problems.append([required, ""])
        if method and isinstance(call, ast.Call):
            if inspect.isfunction(inspect.getattr_static(target, method, None)):
                count += 1  # for `self`
            target = getattr(target, method, None)
            if target is None:
                problems.append([required, ""])
                continue
        if isinstance(call, ast.Call):
            try:
                signature = inspect.signature(target)
                signature.bind(*range(count), **{str(key.arg): 0 for key in call.keywords})
            except TypeError:
                takes = ", ".join(signature.parameters) if callable(target) else "?"
                problems.append([required, f"({takes})"])
            except ValueError:  # a builtin that has no signature
                pass
    channel.send({"unmet": problems})


def _has(owner: Any, attribute: str) -> bool:
    """Like `hasattr`, but also counts a class's annotations and what its methods assign."""
    import dis

    for kind in getattr(owner, "__mro__", ()):
        if attribute in getattr(kind, "__annotations__", ()):
            return True
        for member in vars(kind).values():
            steps = dis.get_instructions(member.__code__) if hasattr(member, "__code__") else ()
            if any(step.opname == "STORE_ATTR" and step.argval == attribute for step in steps):
                return True
    return hasattr(owner, attribute)


def _students_modules() -> list[ModuleType]:
    """The loaded modules of the job's folder, less the provided ones."""
    return [
        module
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType and name not in setup.provided
        if str(vars(module).get("__file__")).startswith(setup.folder + os.sep)
    ]


def _names_in(module: str) -> list[str]:
    return [name for name in vars(sys.modules[module]) if not name.startswith("__")]


def _find(name: str, modules: list[str], or_module: bool) -> Any:
    for module_name in modules:
        module = _import(module_name)
        if module:
            value = getattr(module, name, _MISSING)
            if value is not _MISSING:
                return value
            if or_module and name == module_name:
                return module
    return _MISSING


def _import(name: str, cell_seconds: float = 0) -> ModuleType | None:
    """Imports a module, or notes why that fails. With `cell_seconds`, runs a notebook further."""
    if (cell_seconds or not sys.modules.get(name)) and name not in _failed:
        channel.send_line(b'{"importing":%s}\n' % channel.to_json(name).encode())
        try:
            if name in stepped:
                stepped[name](name, cell_seconds)
            elif name in setup.modules and name not in sys.modules:
                _execute(name)
            else:
                __import__(name)
        except BaseException as error:
            _failed[name] = _unimportable(name, error)
    return None if name in _failed else sys.modules.get(name)


def _unimportable(name: str, error: BaseException) -> dict[str, Any]:
    absent = error.name if isinstance(error, ModuleNotFoundError) else None
    reply = {"unimportable": name, "absent": absent, "error": tracebacks.describe(error)}
    return reply | tracebacks.observations()


def _execute(name: str) -> None:
    """Imports a file at the top of the job's folder directly, which saves searching `sys.path`."""
    path = f"{setup.folder}{os.sep}{name}.py"
    module = ModuleType(name)
    module.__file__, module.__package__ = path, ""
    module.__loader__ = loader = _Loader(name, path)
    module.__spec__ = machinery.ModuleSpec(name, loader, origin=path)
    code = _code_of(path)
    sys.modules[name] = module
    try:
        _run_top_level(code, module)
    except BaseException:
        sys.modules.pop(name, None)
        raise


def _code_of(path: str) -> CodeType:
    with FileIO(path) as file:
        source = file.readall()
    known = _compiled.get((path, source))
    return marshal.loads(known) if known else compile(source, path, "exec", dont_inherit=True)


def _run_top_level(code: CodeType, module: ModuleType) -> None:
    """Runs a module's code. If that asks for input after defining functions, the import ends there.

    The code may answer the lack of input with another exception, as by calling `exit()`.
    """
    reads = 0

    def count_read() -> None:
        nonlocal reads
        reads += 1
        if reads > _MOST_READS:
            _raise_from_handler(code)

    outer, streams.silence.on_read = streams.silence.on_read, count_read
    try:
        exec(code, vars(module))
    except BaseException as error:
        callables = filter(callable, list(vars(module).values()))
        has_functions = module.__name__ in (getattr(each, "__module__", "") for each in callables)
        if not (reads and has_functions):
            raise
        _asked_for_input[module.__name__] = _unimportable(module.__name__, error)
    finally:
        streams.silence.on_read = outer


def _raise_from_handler(top_level: CodeType) -> None:
    """Breaks out of a loop that keeps catching the error from `input()` and asking again.

    An example is `while True:` around `try: input()` and `except: pass`. A trace function raises
    `NoInput` on the next line that runs. That line is the `except`, which is outside the `try`.
    """

    def trace(frame: FrameType, event: str, _: object) -> Any:
        if event == "line":
            raise streams.NoInput("there is no input to read")  # which also ends the tracing
        return trace

    frame: FrameType | None = sys._getframe(3)  # the caller of `input`
    while frame:
        frame.f_trace = trace
        frame = None if frame.f_code is top_level else frame.f_back
    sys.settrace(lambda *_: None)


class _Loader(machinery.SourceFileLoader):
    """Loads a module of the job's folder."""

    # A test that lists where a module's names come from sees `__loader__` among them.
    __module__ = machinery.SourceFileLoader.__module__

    def exec_module(self, module: ModuleType) -> None:
        _run_top_level(_code_of(self.path), module)


def finder_for(path: str) -> machinery.FileFinder:
    """A hook for `sys.path_hooks`, which has `_Loader` load the modules in the job's folder."""
    is_inside = setup.folder and f"{path}{os.sep}".startswith(setup.folder + os.sep)
    if not (is_inside and os.path.isdir(path)):
        raise ImportError("The next hook serves this path.")
    return machinery.FileFinder(
        path,
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (_Loader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )
