"""`grader mark`: serves the pages on which staff mark a batch by hand."""

from __future__ import annotations

import argparse
import re
import threading
import webbrowser

from grader.cli import options
from grader.model.errors import Mistake
from grader.staff.batch.grades.decisions import MARKS, marker_files
from grader.staff.batch.marking.desk import Desk
from grader.staff.batch.marking.server import open_server
from grader.staff.batch.store import STATE, takes_lock


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument(
        "folder",
        metavar="OUT",
        type=options.existing_path,
        help="The folder that `grader batch` wrote.",
    )
    parser.add_argument(
        "--as",
        dest="marker",
        metavar="MARKER",
        type=_marker,
        required=True,
        help="Your name as a marker. Your marks are saved in OUT/marks/MARKER.csv.",
    )
    parser.add_argument(
        "--no-browser",
        action="store_true",
        help="Print the address of the marking page without opening a browser.",
    )


def run(arguments: argparse.Namespace) -> int:
    """Serves until it is interrupted."""
    folder = arguments.folder
    # `Ann` and `ann` are one marker, since some disks can't tell their files apart.
    known = {path.stem.casefold(): path.stem for path in marker_files(folder)}
    marker = known.get(arguments.marker.casefold(), arguments.marker)
    desk = Desk(folder, marker)
    with open(folder / STATE / f"{marker.casefold()}.marking", "a") as lock:
        if not takes_lock(lock.fileno()):
            raise Mistake(f"{marker} is already marking {folder}.", "Use that page, or end it.")
        server, address = open_server(desk)
        print(f"Mark at {address}\nAnyone on this machine with that address can mark as {marker}.")
        print(
            f"Each mark is saved at once in {folder / MARKS / marker}.csv. Ctrl-C ends.", flush=True
        )
        if not arguments.no_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()
    return 0


def _marker(text: str) -> str:
    if not re.fullmatch(r"\w([\w .@-]{0,60}\w)?", text):
        raise argparse.ArgumentTypeError("use letters and digits, since it names a file")
    return text
