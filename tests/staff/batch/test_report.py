import os
import re
import shutil

import pytest
from harness import Course, write
from playwright.sync_api import expect, sync_playwright
from staff.batch.classes import KEEPS_SIGN, RIGHT, SQUARES, Run

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
MARKUP = "</script></pre><b id=planted>bold</b><!--"
CLASS = {
    **{f"right{n:02}.py": RIGHT for n in range(50)},
    **{f"squares{n}.py": "\n" * n + SQUARES for n in range(3)},
    "powers.py": RIGHT.replace("2 * n", "n**2"),
    "both.py": SQUARES.replace("-n", "n"),
    **{f"unbound_{v}.py": "\n" * len(v) + RIGHT.replace("2 * n", v) for v in ("a", "bb", "ccc")},
    "sign.py": KEEPS_SIGN,
    "colon.py": RIGHT.replace("(n):", "(n)"),
    "bracket.py": RIGHT + "(",
    "<i id=planted>.py": RIGHT.replace("return -n", f"raise ValueError({MARKUP!r})"),
}


@pytest.fixture(scope="module")
def run(course, tmp_path_factory):
    return Run(course, write(tmp_path_factory.mktemp("report") / "class", CLASS))


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def page(browser, run):
    page, errors, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address := (run.out / "report.html").as_uri())
    yield page
    page.close()
    assert (errors, requests) == ([], [address])


def test_terminal_names_the_commonest_mistakes(run):
    assert "5  double(1) gave 1, not 2\n  3  double(0) raised NameError.\n" in run.printed


def test_groups_come_largest_first_with_input_picture_and_code(page):
    sizes = page.locator(".group .count").all_inner_texts()
    assert [int(size.split()[0]) for size in sizes] == [5, 3, 2, 2, 1]
    first = page.locator("#group-1")
    assert first.locator("dd").all_inner_texts()[:4] == ["[*]", "double(1)", "2", "1"]
    assert first.locator(".code").inner_text().split() == ["def", "double(n):", "return", "n**2"]
    expect(page.locator("#group-4 summary")).to_contain_text("syntax error")
    expect(page.locator("#group-4 summary")).to_contain_text("1 other check")
    page.locator("#group-2 button").click()
    assert page.locator("#rows button").all_inner_texts() == [
        "unbound_a",
        "unbound_bb",
        "unbound_ccc",
    ]


def test_spread_and_pass_rates(page):
    bars = [bar.split() for bar in page.locator(".bars div").all_inner_texts()]
    assert {bar[1]: bar[0] for bar in bars if bar[1:]} == {"0": "3", "4": "7", "6": "2", "10": "50"}
    assert page.locator("#checks .count").all_inner_texts() == ["83% 52 of 62", "91% 57 of 62"]


def test_search_opens_a_students_feedback(page):
    expect(page.locator("#rows tr")).to_have_count(50)
    page.click("#more")
    expect(page.locator("#rows tr")).to_have_count(62)
    page.fill("#search", "SIGN")
    page.locator("#rows button").click()
    expect(page.locator("#whose")).to_have_text("sign: 6")
    expect(page.locator("#tests")).to_contain_text(re.compile(r"Negates: 0/4.*negate\(2\)", re.S))


def test_students_text_stays_text(page):
    page.fill("#search", "planted")
    page.get_by_role("button", name="<i id=planted>").click()
    expect(page.locator("#tests")).to_contain_text(MARKUP)
    expect(page.locator("#group-5 .code")).to_contain_text(MARKUP)
    assert page.locator("#planted").count() == 0


def test_crowded_group_is_shrunk_and_scores_are_not_touched(tmp_path):
    spec = """
        title: Sums
        submit: [task.py]
        checks:
          - name: Adds
            points: 1
            cases: 1
            given:
              numbers: lists(integers(100000, 999999), min_size=6, max_size=12)
            also:
              - numbers: list(range(100000, 100040))
            call: add(numbers)
    """
    course = Course(tmp_path, spec, "def add(numbers): return sum(numbers)")
    wrong = "def add(numbers): return numbers[0] * len(numbers)"
    run = Run(course, write(tmp_path / "class", {f"s{n}.py": wrong for n in range(5)}))
    assert set(run.totals.values()) == {"0"}
    assert "100039]" in (run.out / "results/s0.json").read_text()
    shown = re.search(r"add\(\[(.*?)\]", (run.out / "report.html").read_text("utf-8"))
    assert shown[1].count(",") < 12
