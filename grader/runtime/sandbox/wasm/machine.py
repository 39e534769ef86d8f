"""Runs the WebAssembly Python under wasmtime, in a new instance each time."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

STANDARD_LIBRARY = "/python"
"""The path at which the guest expects its standard library."""
WORLD = """
package grader:sandbox;
world python {
  import receive: func() -> string;
  import send: func(data: string);
  import cpu-seconds: func() -> f64;
  import find-package: func(name: string) -> string;
  import lack: func(what: string);
  import end: func(status: s32);
  export run: func(source: string);
}
"""
"""The guest's interface besides WASI. Bytes travel as Latin-1 strings, which are quick to copy."""
_IMPORTS = ("receive", "send", "cpu-seconds", "find-package", "lack", "end")
_FILE_SYSTEM = "wasi:filesystem/types@0.2.12"  # as this version of wasmtime names it
_STACK = 128 << 20  # freeing a long linked list takes far more than wasmtime's default
_SPARE_STACK = 16 << 20  # for the host functions that the guest calls


class Mount(NamedTuple):
    """A folder that the guest may use. `name` is its path inside the guest."""

    folder: str
    name: str
    is_writable: bool = False


class Trapped(Exception):
    """WebAssembly stopped the guest, as when its stack is used up."""


def machine_code(component: Path) -> bytes:
    """Compiles a component for this processor."""
    from wasmtime.component import Component

    return bytes(Component.from_file(_engine(), component).serialize())


def start_thread(function: Callable[[], object]) -> threading.Thread:
    """Starts a thread whose stack has room for a guest."""
    threading.stack_size(_STACK + _SPARE_STACK)
    thread = threading.Thread(target=function, daemon=True)
    thread.start()
    threading.stack_size(0)
    return thread


class Machine:
    """The compiled Python, ready to run."""

    def __init__(self, code: Path, standard_library: Path) -> None:
        from wasmtime.component import Component, Linker

        self._standard_library = Mount(str(standard_library), STANDARD_LIBRARY)
        self._engine = _engine()
        # Not `deserialize_file`, whose mapping of the file fails under Wine.
        self._component = Component.deserialize(self._engine, code.read_bytes())
        self._linker = Linker(self._engine)
        self._linker.add_wasip2()
        self._linker.allow_shadowing = True
        self._services: object = None
        with self._linker.root() as root:
            for name in _IMPORTS:
                root.add_func(name, self._service(name.replace("-", "_")))
            with root.add_instance(_FILE_SYSTEM) as file_system:
                file_system.add_func("[method]descriptor.symlink-at", _refuse_link)

    def run(
        self,
        source: str,
        mounts: Sequence[Mount],
        *,
        services: object = None,
        environment: Mapping[str, str] | None = None,
        memory: int = -1,
    ) -> None:
        """Runs Python source. `services` has a method for each import of the `WORLD`.

        The guest gets no network, and no file but those mounted. What it prints is dropped.
        """
        from wasmtime import Store, WasiConfig, WasmtimeError

        wasi = WasiConfig()
        wasi.argv = [""]
        wasi.env = list((environment or {}).items())
        for mount in (self._standard_library, *mounts):
            wasi.preopen_dir(*mount)
        outer, self._services = self._services, services
        try:
            with Store(self._engine) as store:
                store.set_wasi(wasi)
                store.set_limits(memory_size=memory)
                run = self._linker.instantiate(store, self._component).get_func(store, "run")
                assert run is not None
                try:
                    run(store, source)
                except WasmtimeError as error:
                    raise Trapped(str(error).strip().splitlines()[-1].strip()) from None
        finally:
            self._services = outer

    def _service(self, method: str) -> Callable[..., Any]:
        return lambda _store, *arguments: getattr(self._services, method)(*arguments)


def _engine() -> Any:
    from wasmtime import Config, Engine, _ffi

    config = Config()
    config.max_wasm_stack = _STACK
    # wasmtime aborts unless this is the larger, and its Python binding has no setter.
    _ffi.wasmtime_config_async_stack_size_set(config.ptr(), _STACK + _SPARE_STACK)
    return Engine(config)


def _refuse_link(store: Any, folder: Any, *_: str) -> str:
    """Refuses to create a symbolic link, since a test in the pytest host would follow it."""
    folder.drop(store)
    return "not-permitted"
