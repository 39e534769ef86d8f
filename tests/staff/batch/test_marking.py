"""`grader mark`, through the real server and a real browser."""

import base64
import contextlib
import http.client
import io
import json
import shutil
import subprocess
import sys
import zipfile
from urllib.parse import urlsplit

import pytest
from harness import Course, write
from PIL import Image
from playwright.sync_api import expect
from staff.batch.classes import RIGHT, SQUARES, Run, refusal

pytestmark = pytest.mark.slow

SPEC = """\
title: Doubling
submit: [task.py]
requires: [double(n), negate(n)]
marked_by_staff:
  - name: Design
    points: 5
    answer: negate
    rubric:
      - {name: Magic numbers, points: -1}
      - {name: No docstring, points: -0.5}
  - {name: Why, points: 2, answer: answers.md}
  - {name: Plot, points: 1, answer: plot}
  - {name: Proof, points: 1, answer: proof.pdf}
checks:
  - name: Doubles
    points: 6
    visibility: visible
    given:
      n: integers(0, 5)
    call: double(n)
  - {name: Secret, points: 4, visibility: hidden, examples: ">>> double(70)\\n140"}
"""
SCRIPT = "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">"
SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="40" onload="top.document.title=1">'
    '<circle cx="20" cy="20" r="15"/></svg>'
)
OUTPUTS = [
    {"data": {"image/svg+xml": SVG}},
    {"data": {"text/html": f"<b>table</b>{SCRIPT}"}},
    {"data": 7},
]
CELLS = [
    {"cell_type": "code", "source": "other = 1"},
    {"cell_type": "markdown", "source": "A circle", "metadata": {"tags": ["plot"]}},
    {"cell_type": "code", "source": "draw()", "metadata": {"tags": ["plot"]}, "outputs": OUTPUTS},
]
# One page, whose left half is black. A viewer would run the script on opening it.
PDF = """%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R/OpenAction <</S/JavaScript/JS(app.alert(1))>> >> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 100]/Contents 4 0 R>> endobj
4 0 obj <</Length 16>> stream
0 0 100 100 re f
endstream endobj
trailer <</Root 1 0 R>>
"""
CLASS = {
    "ann/task.py": RIGHT,
    "bob/task.py": "# By Bob\n" + SQUARES,
    "cat/task.py": SQUARES,
    "dan/task.py": RIGHT.replace("-n", "0 - n").replace("2 * n", "2 * n if n != 3 else None"),
    "dan/answers.md": f"It is **linear**. [Go](javascript:alert(1)) ![p](p.svg)\n\n{SCRIPT}",
    "dan/a/proof.pdf": PDF,
    "dan/b/proof.pdf": "%PDF-1.4 damaged",
    "dan/p.svg": SVG,
    "dan/work.ipynb": json.dumps({"cells": CELLS}),
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marking")
    Run(Course(folder, SPEC, RIGHT), write(folder / "class", CLASS))
    return folder


def test_the_summary_names_answers_that_were_not_handed_in(tmp_path):
    answers = {"ann/answers.md": " \n", "cat/answers.md": "Linear."}
    printed = Run(Course(tmp_path, SPEC, RIGHT), write(tmp_path / "class", CLASS | answers)).printed
    assert (
        "Answer to mark is missing, blank or unchanged (3):\n"
        "  ann: Why; Plot; Proof\n  bob: Why; Plot; Proof\n  cat: Plot; Proof\n"
    ) in printed


class Marking:
    """A copy of the graded class, with the markers' servers and pages."""

    def __init__(self, folder, browser, stack):
        self.folder, self.course = folder, Course.existing(folder)
        self.browser, self.stack, self.servers = browser, stack, {}

    def serve(self, marker):
        command = [sys.executable, "-m", "grader", "mark", "out", "--as", marker, "--no-browser"]
        server = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True)
        self.servers[marker] = self.stack.enter_context(server)
        self.stack.callback(server.kill)
        return server.stdout.readline().split()[-1]

    def open(self, marker):
        page = self.stack.enter_context(self.browser.new_page())
        page.goto(self.serve(marker))
        return press(page)

    def batch(self, *flags):
        return Run(self.course, self.folder / "class", *flags)

    def feedback(self, student):
        return (self.folder / f"out/feedback/{student}.html").read_text()


@pytest.fixture
def marking(graded, browser, tmp_path):
    with contextlib.ExitStack() as stack:
        yield Marking(shutil.copytree(graded, tmp_path / "course"), browser, stack)


def press(page, keys=""):
    """Types without waiting between the keys, and then waits for the last reply."""
    page.keyboard.type(keys.partition("\t")[0])
    for rest in keys.split("\t")[1:]:
        page.keyboard.press("Tab")
        page.keyboard.type(rest)
    expect(page.locator("body")).to_have_attribute("aria-busy", "false", timeout=120_000)
    return page


def test_rubric_and_comments_reach_totals_and_pages_and_survive_a_kill(marking):
    page = marking.open("Ada")
    expect(page.locator("#who")).to_contain_text("3 students with identical answers")
    expect(page.locator("#answer")).not_to_contain_text("double")
    expect(press(page, "w").locator("#whole")).to_contain_text("double")
    expect(press(page, "w").locator("#whole")).not_to_contain_text("double")
    # The lines are numbered as in the file of the student shown, and Bob's has one more.
    expect(press(page, "l2\tNo\n").locator("#error")).to_contain_text("no such line")
    page.keyboard.press("Escape")
    press(page, "o").locator("#answer .code > span").last.click()
    expect(page.locator("[data-action=line] [name=number]")).to_have_value("7")
    page.keyboard.press("Escape")
    press(page, "12l7\t=Say why, <b>\n")
    expect(page.locator("#answer .code > :nth-child(3)")).to_have_text("=Say why, <b>")
    expect(page.locator("#comments option")).to_have_attribute("value", "=Say why, <b>")
    press(page, "hj")
    expect(page.locator("#who .name")).to_be_hidden()
    press(page, "r-2\tRoundabout\n3r-3\tMagic numbers\n")
    expect(page.locator("#progress")).to_contain_text("2 of 2 marked")
    expect(page.locator("#status")).to_have_text("Saved.")
    marking.servers["Ada"].kill()
    marking.servers["Ada"].wait()
    expect(press(page, "f").locator("#error")).to_contain_text("Not saved")
    assert marking.batch().column("Design") == {
        "ann": "1.5",
        "bob": "1.5",
        "cat": "1.5",
        "dan": "3",
    }
    assert "Magic numbers (-3)" in marking.feedback("ann")
    answer = marking.feedback("dan").partition("<span>Why</span>")[2].partition("<span>Plot")[0]
    assert "It is <strong>linear</strong>" in answer
    assert "<script" not in marking.feedback("dan")
    assert "Your score changed" not in marking.feedback("ann")
    assert "task.py, line 6:" in marking.feedback("ann")
    assert "task.py, line 7:" in marking.feedback("bob")
    assert 'return -n\n</span><q class="remark">=Say why, &lt;b&gt;' in marking.feedback("bob")

    page = press(marking.open("Ada"), "u")
    expect(page.locator("#points")).to_have_text("3.5 / 5")
    expect(press(page, "p9\n").locator("#error")).to_contain_text("from 0 to 5")
    page.keyboard.press("Escape")
    write(marking.folder / "class", {"dan/task.py": RIGHT.replace("-n", "-1 * n")})
    expect(press(page, "g").locator("#output")).to_contain_text("has changed since it was marked")
    page.keyboard.press("Escape")
    expect(press(page, "n").locator("#marks")).to_contain_text("has changed since it was marked")
    expect(press(page, "m").locator("#progress")).to_contain_text("2 of 2 marked")


def test_two_markers_share_the_class_and_settle_a_disagreement(marking):
    ada, ben = marking.open("Ada"), marking.open("Ben")
    press(ada, "s1/2\n1")
    press(ben, "s2/2\n2")
    expect(ben.locator("#progress")).to_contain_text("1 of 1 marked in your share, and 2 of 2")
    press(ada, "s1/1\np4.25\n")
    press(ben, "s1/1\np2\n")
    expect(ben.locator("#progress")).to_contain_text("Markers disagree: 1")
    assert "Ada gives 4.25" in refusal(marking.course, marking.folder / "class")
    expect(press(ben, "t").locator("#progress")).not_to_contain_text("disagree")
    expect(press(ben, "u").locator("#progress")).to_contain_text("disagree")
    press(ben, "m")
    # Marks follow a student whose ID a roster changes, and rows may be typed into a file.
    write(marking.folder, {"roster.csv": "ID,Submission\n0017,ann\n"})
    write(marking.folder, {"out/marks/Cy.csv": "Name,Item,Points\nbob,Why,1\ncat,Why,2\n"})
    run = marking.batch("--roster", "roster.csv")
    assert (run.rows["0017"]["Design"], run.rows["cat"]["Why"]) == ("2", "2")


def test_one_of_several_identical_answers_can_be_an_exception(marking):
    ada, ben = marking.open("Ada"), marking.open("Ben")
    press(ada, "1ox0\tCopied\nox2\t\n2")
    expect(ada.locator("#who")).to_contain_text("bob (exception)")
    press(ben, "p3.5\n")  # agrees with Ada, and leaves the exceptions alone
    expect(ben.locator("#progress")).not_to_contain_text("disagree")
    expect(press(ada, "x\t\n").locator("#who")).to_contain_text("including 1 exception")
    assert marking.batch().column("Design") == {"ann": "3.5", "bob": "0", "cat": "3.5", "dan": ""}
    assert "Copied" in marking.feedback("bob")
    assert "Copied" not in marking.feedback("ann") + marking.feedback("cat")


def test_a_mistake_is_marked_once_also_for_late_work_and_becomes_a_hint(marking):
    page = press(marking.open("Ada"), "[cOnly for staff\ni[p2\ncYou squared it\niox0\tSee me\n")
    expect(page.locator("#answer h2")).to_have_text("double(1) gave 1, not 2")
    write(marking.folder / "class", {"eve/task.py": RIGHT.replace("2 * n", "n**2")})
    assert marking.batch().column("Doubles") == {
        "ann": "6",
        "bob": "2",
        "cat": "0",
        "dan": "0",
        "eve": "2",
    }
    assert "See me" in marking.feedback("cat")
    assert "You squared it" not in marking.feedback("dan")
    marking.course.run("kit", "task", "-o", "kit")
    write(marking.folder / "kit", {"task.py": SQUARES})
    kit = marking.folder / "kit"
    done = subprocess.run([sys.executable, "check.pyz"], cwd=kit, capture_output=True, text=True)
    assert "You squared it" in done.stdout
    marking.course.run("gradescope", "task", "-o", "autograder.zip")
    assert "You squared it" in marking.course.run("grade", "autograder.zip", "kit/task.py").stdout
    with zipfile.ZipFile(kit / "check.pyz") as checker:
        shipped = b"".join(map(checker.read, checker.namelist()))
    assert b"Only for staff" not in shipped
    assert b"No docstring" not in shipped


def test_accepting_an_answer_first_shows_who_gains(marking):
    page = press(marking.open("Ada"), "[[ja")
    expect(page.locator("#output")).to_contain_text("1 of 4:\n  dan: 4 -> 10")
    assert not (marking.folder / "assignments/task/accepted").exists()
    page.click("#accept")
    expect(press(page).locator("#output")).to_contain_text("dan: 4 -> 10")
    assert marking.batch().totals["dan"] == "10"


def test_students_files_run_no_script_and_only_the_address_gives_access(marking):
    page = marking.open("Ada")
    for text in ("It is linear.", "table"):
        press(page, "]")
        for _ in range(3):
            if text not in page.inner_text("#answer") or page.locator("#answer .notice").count():
                press(page, "j")
        expect(page.locator("#answer .rendered", has_text=text)).to_be_visible()
        expect(page.locator("#answer img").first).to_have_js_property("naturalWidth", 90)
        assert page.locator("#answer :is(script, svg, [onerror], a[href])").count() == 0
    expect(page.locator("#answer")).not_to_contain_text("other = 1")
    expect(press(page, "l1\tWhich?\n").locator("#error")).to_contain_text("write 2:1")
    page.keyboard.press("Escape")
    press(page, "l2:1\tLabel the axes\n")
    expect(page.locator("#answer .code", has_text="draw()")).to_contain_text("Label the axes")

    press(page, "]")
    while not page.locator("#answer section", has_text="a/proof.pdf").count() or (
        page.locator("#answer > .notice").count()
    ):
        expect(press(page, "j").locator("#status")).to_be_empty()
    expect(page.locator("#answer .notice")).to_contain_text("can't be shown", timeout=60_000)
    drawn = page.locator("#answer img").get_attribute("src").partition(",")[2]
    picture = Image.open(io.BytesIO(base64.b64decode(drawn))).convert("L")
    assert (picture.getpixel((300, 300)), picture.getpixel((900, 300))) == (0, 255)
    assert page.locator("iframe, embed, object").count() == 0
    assert page.title() == "Doubling: marking"

    address = urlsplit(page.url)

    def status(path, **headers):
        with contextlib.closing(http.client.HTTPConnection(address.netloc, timeout=60)) as server:
            server.request("POST", path, "{}", {"Content-Type": "application/json", **headers})
            return server.getresponse().status

    assert status(address.path) == 200
    assert {status("/"), status("/guess/"), status("/guess/pdf")} == {403}
    assert status(address.path, Origin="http://other.example") == 403
    assert status(address.path, Host="other.example") == 400
    done = marking.course.run("mark", "out", "--as", "ada", "--no-browser", status=2)
    assert "already marking" in done.stderr
