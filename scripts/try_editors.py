"""Opens a kit's check.py in the real IDLE or Thonny, presses Run, and reads the editor's shell.

    xvfb-run -a python scripts/try_editors.py idle KIT/check.py

It needs a Python with Tk, and `pip install thonny` for `thonny`. It prints the shell's text, and
exits with 1 unless that has the checker's report, with no traceback and no escape codes.
"""

from __future__ import annotations

import os
import sys
import tempfile
import time
import tkinter
from collections.abc import Callable
from pathlib import Path

SECONDS = 180
LAST_LINE = "at the top of check.py."


def watch(root: tkinter.Misc, shell_text: Callable[[], str], end: float) -> None:
    """Polls the shell until the report is there, and then closes the editor by exiting."""
    text = shell_text()
    if LAST_LINE not in text and time.monotonic() < end:
        root.after(300, watch, root, shell_text, end)
        return
    time.sleep(1)  # for anything that the editor says about the exit status
    root.update()
    print(text := shell_text(), flush=True)
    is_clean = "Traceback" not in text and "\x1b" not in text
    if "thonny" in sys.modules:  # its shell's process would stay
        sys.modules["thonny"].get_runner().destroy_backend()
    os._exit(0 if "Score on these checks" in text and is_clean else 1)


def once_started(action: Callable[[tkinter.Misc], None]) -> None:
    """Has the action run when the editor enters Tk's event loop."""
    mainloop = tkinter.Misc.mainloop

    def with_action(root: tkinter.Misc, n: int = 0) -> None:
        tkinter.Misc.mainloop = mainloop
        root.after(1000, action, root)
        mainloop(root, n)

    tkinter.Misc.mainloop = with_action


def idle(file: str) -> None:
    """Chooses Run Module."""
    from idlelib import pyshell

    def press_run(root: tkinter.Misc) -> None:
        (editor,) = pyshell.flist.dict.values()
        editor.text.event_generate("<<run-module>>")
        watch(
            root, lambda: pyshell.flist.pyshell.text.get("1.0", "end"), time.monotonic() + SECONDS
        )

    once_started(press_run)
    sys.argv[1:] = ["-e", file]
    pyshell.main()


def thonny(file: str) -> None:
    """Chooses Run current script."""
    settings = Path(os.environ["HOME"], "thonny")
    settings.mkdir()
    (settings / "configuration.ini").write_text("[general]\nsingle_instance = False\n")
    os.environ["THONNY_USER_DIR"] = str(settings)
    sys.argv[1:] = [file]
    import thonny

    end = time.monotonic() + SECONDS

    def press_run(root: tkinter.Misc) -> None:
        if not thonny.get_runner().is_waiting_toplevel_command() and time.monotonic() < end:
            root.after(300, press_run, root)
            return
        thonny.get_runner().cmd_run_current_script()
        watch(root, lambda: thonny.get_shell().text.get("1.0", "end"), end)

    once_started(press_run)
    thonny.launch()


if __name__ == "__main__":
    editor_name, path = sys.argv[1:]
    os.environ["HOME"] = tempfile.mkdtemp(prefix="editor-")  # spares the user's own settings
    {"idle": idle, "thonny": thonny}[editor_name](os.path.abspath(path))
