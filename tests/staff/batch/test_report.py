import re

import pytest
from harness import Course, write
from playwright.sync_api import expect
from staff.batch.classes import KEEPS_SIGN, RIGHT, SQUARES, Run, overflows, sheet

pytestmark = pytest.mark.slow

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
    "blank.py": "",
    "stub.py": RIGHT.replace("return -n", '"""Later."""\n    pass'),
    **{f"odd-one-{n:02}.py": RIGHT.replace("-n", str(100 + n)) for n in range(30)},
    "<i id=planted>.py": RIGHT.replace("return -n", f"raise ValueError({MARKUP!r})"),
}
ROSTER = "ID,Name\nright00,Stüdent Ønë\n2026-0000-0000-0017,Student Two\n"


@pytest.fixture(scope="module")
def run(course, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    roster = write(folder, {"roster.csv": ROSTER.encode()}) / "roster.csv"
    marks = sheet(folder, "ID,Item,Points,Reason\nunbound_a,Doubles,6,Our fault\n")
    return Run(course, write(folder / "class", CLASS), "--roster", roster, "--marks", marks)


@pytest.fixture
def page(visit, run):
    return visit(run.out / "report.html")


def listed(page):
    return page.locator("#rows td:first-child").all_inner_texts()


def test_terminal_names_the_commonest_mistakes(run):
    assert "5  double(1) gave 1, not 2\n  3  double(0) raised NameError.\n" in run.printed
    assert "Not attempted, in part or at all: 2 submissions." in run.printed
    assert "Empty or unreadable (1):\n  blank: The submission is empty." in run.printed
    assert "may be at fault" not in run.printed


def test_groups_come_largest_first_with_input_picture_and_code(page):
    sizes = page.locator(".group .count").all_text_contents()
    assert [int(size.split()[0]) for size in sizes] == [5, 3, 2, 2] + [1] * 26
    first = page.locator("#group-1")
    assert first.locator("dd").all_inner_texts()[:4] == ["[*]", "double(1)", "2", "1"]
    assert first.locator(".code").inner_text().split() == ["def", "double(n):", "return", "n**2"]
    expect(page.locator("#group-4 summary")).to_contain_text("syntax error")
    expect(page.locator("#group-4 summary")).to_contain_text("1 other check")
    page.locator("#group-2").get_by_text("List these students").press("Enter")
    assert listed(page) == ["unbound_a", "unbound_bb", "unbound_ccc"]
    expect(page.locator("#mistake")).to_contain_text("double(0) raised NameError")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    expect(page.locator("#rows a").first).to_be_focused()


def test_spread_and_pass_rates_list_their_students(page):
    bars = [bar.split() for bar in page.locator(".bars a").all_inner_texts()]
    counts = {bar[1]: bar[0] for bar in bars if bar[1:]}
    assert counts == {"0": "4", "4": "6", "6": "33", "10": "51"}
    assert page.locator("#checks .count").all_inner_texts() == ["88% 83 of 94", "60% 57 of 94"]
    page.locator(".bars a").first.click()
    assert listed(page) == ["blank", "both", "bracket", "colon"]
    page.get_by_role("link", name="11 failed").click()
    expect(page.locator("#found")).to_have_text("11 of 95")
    page.get_by_role("link", name="2 not attempted").click()
    assert listed(page) == ["blank", "stub"]
    expect(page.locator("#rows tr").last).to_contain_text("Not attempted: Negates")
    page.select_option("#show", label="Status: no submission")
    assert listed(page) == ["Student Two"]


def test_every_group_has_an_address_and_its_members(visit, run):
    page = visit(run.out / "report.html", "#group-12")
    expect(page.locator("#group-12 .code")).to_be_in_viewport()
    page = visit(run.out / "report.html", "#group-35")
    expect(page.locator("#group-35 .code")).to_contain_text("return 129")
    page.locator("#group-35").get_by_text("List these students").click()
    page.reload()
    assert (listed(page), page.input_value("#show")) == (["odd-one-29"], "group-35")
    page.click("#more-groups")
    expect(page.locator("#group-11 summary")).to_be_focused()
    expect(page.locator(".group:visible")).to_have_count(35)


def test_address_names_the_opened_group_and_back_keeps_the_place(visit, run, page):
    page.click("#group-5 summary")
    assert page.url.endswith("#group-5")
    expect(page.locator("#group-1 mark")).to_have_count(0)  # a wrong value has no line to blame
    expect(page.locator("#group-2")).to_contain_text("raised at the highlighted line")
    page.select_option("#sort", "highest")
    page.click("#more")
    last = page.locator("#rows tr", has_text="unbound_ccc")
    last.get_by_role("link", name="2", exact=True).click()
    page.go_back()
    expect(last).to_be_in_viewport()
    page = visit(run.out / "report.html", "#student=nobody")
    expect(page.locator("#whose")).to_have_text("No student has the ID nobody.")


def test_controls_list_and_student_follow_the_address(page):
    def shown():
        values = [page.input_value(f"#{name}") for name in ("show", "sort", "search")]
        return *values, listed(page)

    page.select_option("#show", "group-1")
    page.select_option("#sort", "lowest")
    everyone = ["both", "powers", "squares0", "squares1", "squares2"]
    page.locator("#search").press_sequentially("POW")
    page.locator("#rows a").first.click()
    page.reload()
    expect(page.locator("#whose")).to_have_text("powers: 4")
    assert shown() == ("group-1", "lowest", "POW", ["powers"])
    page.go_back()
    expect(page.locator("#feedback")).to_be_hidden()
    page.go_back()
    expect(page.locator("#search")).to_have_value("")
    assert shown() == ("group-1", "lowest", "", everyone)
    page.go_forward()
    page.go_forward()
    expect(page.locator("#tests")).to_contain_text(re.compile(r"Doubles 0/6.*double\(1\)", re.S))
    page.keyboard.press("Escape")
    expect(page).to_have_url(re.compile("search=POW$"))


def test_search_and_more_keep_the_keyboards_place(page):
    expect(page.locator("#rows tr")).to_have_count(50)
    page.locator("#more").press("Enter")
    expect(page.locator("#rows tr")).to_have_count(95)
    expect(page.locator("#rows tr").nth(50).locator("a").first).to_be_focused()
    page.fill("#search", "one, STUDENT")
    assert listed(page) == ["Stüdent Ønë"]


def test_banner_leads_to_a_students_code_and_changed_marks(page):
    page.click("#banner-noted summary")
    page.locator("#banner-noted").get_by_role("link", name="unbound_a", exact=True).click()
    expect(page.locator("#whose")).to_have_text("unbound_a: 10")
    expect(page.locator("#tests .item.passed").first).to_contain_text(
        re.compile(r"Doubles 6/6\s+Changed by staff from 0/6.\s*Our fault")
    )
    expect(page.locator("#tests")).to_contain_text("Handed in: unbound_a.py")
    expect(page.locator("#tests .file mark")).to_have_text("return a")


def test_nothing_breaks_or_overflows_on_a_phone(visit, run):
    page = visit(run.out / "report.html", "#sort=lowest", width=390)
    page.click("#banner-absent summary")
    assert "2026-0000-0000-0017" in page.locator("#rows .whole").all_inner_texts()
    assert overflows(page, "#rows .whole, #rows .count, .notice .whole, .figures dd, .number") == []


def test_students_text_stays_text(page):
    page.fill("#search", "planted")
    page.locator("#rows").get_by_role("link", name="<i id=planted>").click()
    expect(page.locator("#tests")).to_contain_text(MARKUP)
    expect(page.locator("#group-5 .code")).to_contain_text(MARKUP)
    assert page.locator("#planted").count() == 0


def test_lessons_differ_and_a_check_that_the_class_disagrees_with_is_doubted(visit, tmp_path):
    spec = """
        title: Counts
        submit: [task.py]
        checks:
          - name: Examples
            points: 1
            examples: |
              >>> lone([7]), single([7])
              (True, True)
          - {name: Lone, points: 1, given: {xs: 'lists(just(7), max_size=2)'}, call: lone(xs)}
          - {name: Single, points: 1, given: {xs: 'lists(just(7), max_size=2)'}, call: single(xs)}
          - {name: Rows, points: 1, given: {n: 'integers(1, 2)'}, call: rows(n)}
    """
    right = (
        "def lone(xs):\n    return len(xs) == 1\n"
        "def single(ys):\n    return len(ys) == 1\n"
        "def rows(n):\n    return [[True, 5, [0, 1]]] * 9 + [n]\n"
    )
    twins, rows = right.replace("== 1", "<= 1"), right.replace("[n]", "[-n]")
    files = {f"twins{n}.py": twins for n in range(4)}
    files |= {"one.py": right.replace("(xs) == 1", "(xs) <= 1"), "a.py": rows, "b.py": rows}
    files |= {f"fails_example{n}.py": right.replace("len(ys) == 1", "") for n in range(6)}
    files |= {"right.py": right}
    run = Run(Course(tmp_path, spec, right), write(tmp_path / "class", files))
    assert (
        "Commonest mistakes:\n  5  lone([]) gave True, not False\n"
        "  2  rows(1) gave a wrong value. At [9]: expected 1, got -1.\n\n"
    ) in run.printed
    doubt = '5 of the 8 submissions that pass every fixed example fail "Lone" in one way: lone([])'
    assert doubt in run.printed
    assert 'fail "Single"' not in run.printed  # half of them are not most
    page = visit(run.out / "report.html")
    expect(page.locator("main > :first-child")).to_contain_text(doubt)
    page.click("#doubts a")
    assert listed(page) == ["one", "twins0", "twins1", "twins2", "twins3"]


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
