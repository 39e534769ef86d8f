"""A term without Gradescope: lateness, one row for each student, and regrades."""

from harness import write
from staff.batch.classes import RIGHT, SQUARES, Run, gradescope_export, refusal

DUE = "2026-03-01 23:59 America/New_York"  # 04:59 on the 2nd in UTC


def test_folder_remembers_its_sheets_and_due_date(strict_course, tmp_path):
    late = "2026-03-03 05:30:00"
    export = gradescope_export([(RIGHT, late, ("One", "1")), (SQUARES, late, ("Two", "2"))])
    term = write(
        tmp_path / "term",
        {
            "roster.csv": "ID\n1\n2\n3\n",
            "marks.csv": "ID,Item,Points,Reason\n1,Style,5,\n",
            "extensions.csv": "ID,Days\n2,2\n",
        },
    )
    flags = [f"--{name}={term}/{name}.csv" for name in ("roster", "marks", "extensions")]
    first = Run(strict_course, write(term / "class", export), "--due", DUE, *flags)
    assert first.totals == {"1": "13", "2": "4", "3": "0"}

    term = term.rename(tmp_path / "moved")
    again = Run(strict_course, term / "class")
    assert again.rows == first.rows
    assert f"Using --due {DUE}, as in the last run." in again.printed
    assert f"Using --marks {term / 'marks.csv'}, as in the last run." in again.printed

    (term / "marks.csv").unlink()
    assert "--forget marks" in refusal(strict_course, term / "class")
    without = Run(strict_course, term / "class", "--forget", "marks", "--due", "none")
    assert without.totals == {"1": "10", "2": "4", "3": "0"}
    assert "No longer using --marks" in without.printed
