"""`grader similar`: ranks the pairs of submissions that may have been copied."""

from __future__ import annotations

import argparse
from pathlib import Path

from grader.cli import options
from grader.model import progress
from grader.model.files import write_folder
from grader.model.wording import counted
from grader.runtime.reports.text import escape_controls
from grader.staff.batch.downloads import LAYOUTS
from grader.staff.batch.options import Options
from grader.staff.batch.reading import read_class
from grader.staff.batch.students.roster import read_roster
from grader.staff.build import load_suite
from grader.staff.similar.answers import given_hashes, read_answer
from grader.staff.similar.outputs import notices, output_files
from grader.staff.similar.ranking import Ranking


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options of `grader similar`."""
    options.add_assignment(parser, or_zip=True)
    parser.add_argument(
        "source",
        metavar="CLASS",
        type=options.existing_path,
        help="A folder or zip with the class's work, in any layout that `grader batch` reads.",
    )
    options.add_output_folder(parser, "The folder to write similar.html and similar.csv to.")
    parser.add_argument(
        "--earlier",
        metavar="CLASS",
        type=options.existing_path,
        action="append",
        default=[],
        help="The submissions of a past term, to compare with too. Repeat the option for each "
        "term.",
    )
    parser.add_argument(
        "--roster",
        metavar="SHEET",
        type=options.existing_path,
        help="A sheet of the enrolled students, which gives their names and teams.",
    )
    parser.add_argument(
        "--layout",
        choices=LAYOUTS,
        help="How the files in CLASS are arranged. By default, the layout is recognised from the "
        "files' names.",
    )


def run(arguments: argparse.Namespace) -> int:
    """Compares a class's submissions, and writes the sheet and the page."""
    suite, folder = load_suite(arguments.assignment), arguments.output
    assignment = suite.name, Path(arguments.assignment)
    present = Options(*assignment, arguments.source, arguments.layout, arguments.roster)
    answers = []
    for chosen in [present, *(Options(*assignment, source) for source in arguments.earlier)]:
        roster = read_roster(chosen.roster)[0] if chosen.roster else {}
        download, cohort = read_class(chosen, suite.settings, roster, folder)
        cohort.make_ids_unique()
        earlier = "" if chosen is present else str(chosen.source)
        for entry in progress.in_turn("Reading", cohort.entries):
            answers.append(read_answer(download, entry, suite, earlier))
    ranking = Ranking(answers, given_hashes(suite))
    files = output_files(suite.settings.title, ranking)
    write_folder(folder, files if folder.exists() else files | {".gitignore": b"*\n"})
    for notice in notices(ranking):
        print(escape_controls(notice))
    print(f"Compared {counted(len(answers), 'submission')}. Read {folder / 'similar.html'}.")
    return 0
