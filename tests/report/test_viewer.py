"""The slice's page, as a user meets it: in light and dark, on a wide screen and a narrow one."""

import pytest

from tests.browser import Browser
from tests.checked.project import Project as Suite
from tests.questions import copy_cases
from tests.running import Project

pytestmark = pytest.mark.browser

AWKWARD = 'label = "🧵 </script><img src=x onerror=alert(1)> &amp; {{ 1 }}"; width = len(label)'
MAIN = ["from rates import scale", AWKWARD, *["spare = 0"] * 12, "if width > 3:", "    result = scale(width, spare)"]
RATES = ["RATE = 3", "def scale(n, unused):", "    return n * RATE"]
INSTALLED = "a-rather-long-name/lib/python3/site-packages"
PAIRS = """
    from pairing import double
    def pairs():
        for n in (1, 2):
            size = n * 10
            yield size, n
    for pair in pairs():
        print(pair)
    print(double(4))
"""
# The least contrast of any text with what is behind it, as WCAG 2 defines that.
LEAST_CONTRAST = """(() => {
  const brush = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = colours => {
    for (const colour of colours) { brush.fillStyle = colour; brush.fillRect(0, 0, 1, 1); }
    const linear = [...brush.getImageData(0, 0, 1, 1).data].map(each => each / 255).map(
      each => (each <= 0.04045 ? each / 12.92 : ((each + 0.055) / 1.055) ** 2.4));
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05;
  };
  const hasText = each => [...each.childNodes].some(child => child.nodeType === 3 && child.data.trim());
  return [...document.querySelectorAll("body *")].filter(each => each.checkVisibility() && hasText(each)).map(each => {
    const styles = [];
    for (let at = each; at; at = at.parentElement) styles.unshift(getComputedStyle(at));
    const behind = styles.map(style => style.backgroundColor);
    const ratio = luminance([...behind, styles.at(-1).color]) / luminance(behind);
    return [styles.some(style => style.opacity < 1) ? 0 : Math.max(ratio, 1 / ratio), each.outerHTML.slice(0, 80)];
  }).sort((a, b) => a[0] - b[0])[0];
})()"""
# What sticks out of the screen, and source that is squeezed into a sliver of it.
UNREADABLE = """[...document.querySelectorAll("header > *, td, .entry, .line > code, nav a")].filter(each => {
  const { right, width } = each.getBoundingClientRect();
  return each.checkVisibility() && (right > innerWidth + 1 || (each.matches(".line > code") && width < 240));
}).map(each => each.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("pages"))
    copy_cases(project)
    project.write("\n".join(MAIN), "<b>.py")
    project.write("\n".join(RATES), "rates.py")
    project.write(PAIRS, "pairs.py")
    project.write("def double(n):\n    return n * 2\n", f"{INSTALLED}/pairing.py")
    for name, arguments in {
        "awkward": ["--var", "result", "--whole-files", "<b>.py"],
        "sales": ["--printed", "EU:", "report.py"],
        "filled": ["--var", "result", "filled_container.py"],
        "pairs": ["--source", "pairing", "pairs.py"],
    }.items():
        ended = project.clew(
            "slice", "--format", "html", "-o", f"{name}.html", *arguments, env={"PYTHONPATH": INSTALLED}
        )
        assert ended.returncode == 0, ended.stderr
    assert Suite(project.directory / "suite").pytest("--checked", "--checked-report=html").returncode == 0
    return project.directory


@pytest.fixture(scope="module")
def browser():
    with Browser() as browser:
        yield browser


@pytest.fixture(params=[(1280, False), (1280, True), (400, False), (400, True)], ids=str)
def visit(request, browser, pages):
    width, dark = request.param
    browser.call("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)

    def visit(name):
        browser.open(pages / f"{name}.html", dark)
        return browser

    return visit


def listed(page, side):
    return set(zip(page.texts(f"#{side} .place"), page.texts(f"#{side} .role"), strict=True))


def selection(page):
    return (*page.texts("#selected .place"), *page.texts("#selected .value"))


def travel(page, action):
    """Going back or forward takes the browser a moment."""
    page.evaluate(
        "void (window.arrived = new Promise(done => addEventListener('popstate', () => done(), {once: true})))"
    )
    action()
    page.evaluate("window.arrived")


def test_source_names_and_values_stay_text(visit):
    page = visit("awkward")
    assert page.texts("#L0-2 code") == [AWKWARD]
    assert page.texts(".path") == ["<b>.py", "rates.py"]
    page.click("#L0-2 mark", "label")
    assert page.texts("#selected .value")[0].startswith("'🧵 </script><img")
    assert page.evaluate("document.querySelectorAll('img, b').length") == 0
    assert page.texts(".dim .number") == ["3", "4", "13", "14"]
    assert "spare" not in "".join(page.texts("#L0-16 mark"))


def test_the_mouse_leads_from_a_wrong_total_to_the_faulty_lap(visit):
    page = visit("sales")
    page.click("#causes .entry", "qty")
    assert page.texts("#lap") == ["Execution 67 of 67"]
    page.click("#laps li:nth-child(21)")
    page.click("#earlier")
    assert "1.2" in page.texts("#causes .value")
    page.click("#causes .entry:has(.value)", ")}1.2")
    page.click("#causes .entry", "float(text)")
    assert "'1.20000'" in page.texts("#causes .value")
    page.click("#causes .entry", "replace")
    assert selection(page) == ("parse.py:4", "'1.20000'")
    assert "True, as text = '1,200.00'" in page.texts("#causes .value")


def test_so_does_the_keyboard(visit):
    page = visit("sales")
    page.press("r", "Enter")
    assert selection(page) == ("parse.py:4", "'1.20000'")
    page.press("e", "Enter", "l", "h")
    assert page.texts(".line.selected .number") == ["5"]
    lap, values = page.texts("#lap"), selection(page)
    page.press("n")
    assert (page.texts("#lap"), selection(page)) != (lap, values)
    page.press("p")
    assert (page.texts("#lap"), selection(page)) == (lap, values)


def test_every_root_a_tuples_items_and_what_filled_a_container_are_causes(visit):
    page = visit("pairs")
    assert page.texts("#values .place") == ["pairs.py:8", "pairs.py:7"]
    page.click("#L1-5 mark", "yield")
    assert ("(20, 2)" in selection(page), "20" in page.texts("#causes .value")) == (True, True)
    page = visit("filled")
    assert ("filled_container.py:7", "filled it, 1 of 2") in listed(page, "causes")


def test_an_import_is_no_cause_of_what_it_imports(visit):
    page = visit("awkward")
    page.click("#L1-2 mark")
    assert (listed(page, "causes"), ("<b>.py:1", "data") in listed(page, "effects")) == (set(), True)


def test_history_a_reload_and_the_url_keep_the_selection(visit):
    page = visit("sales")
    first = selection(page)
    page.click("#rare .entry")
    second, url = selection(page), page.evaluate("location.href")
    travel(page, lambda: page.click("#back"))
    assert selection(page) == first != second
    travel(page, lambda: page.evaluate("history.forward()"))
    assert selection(page) == second
    page.press("Escape")
    assert page.texts(".selected") == []
    travel(page, lambda: page.press("b"))
    page.call("Page.reload")
    page.wait_for_load()
    assert selection(page) == second
    visit("filled").call("Page.navigate", url=url)
    page.wait_for_load()
    assert selection(page) == second


def test_the_panel_starts_at_its_top_and_the_arrows_leave_the_selection(visit):
    page = visit("sales")
    assert page.evaluate("document.querySelector('main').firstElementChild.localName") == "nav"
    page.click("#causes .entry", "qty")
    page.click("#causes li:last-child .entry")
    assert page.evaluate("document.querySelector('aside').scrollTop") == 0
    before = selection(page)
    page.press("c", "ArrowDown", "ArrowUp", "ArrowRight", "ArrowLeft")
    assert selection(page) == before
    assert page.evaluate("document.activeElement.matches('#causes li:first-child .entry')")


def test_every_page_can_be_read(visit, pages):
    names = ["awkward", "pairs", *(f"suite/htmlchecked/{each.stem}" for each in pages.glob("suite/htmlchecked/*.html"))]
    assert len(names) > 3
    for name in names:
        page = visit(name)
        if name == "pairs":
            assert "…/site-packages/pairing.py:2" in page.texts("#causes .place")
        ratio, where = page.evaluate(LEAST_CONTRAST)
        assert ratio >= 4.5, (name, where)
        assert page.evaluate(UNREADABLE) == [], name


def test_a_long_page_builds_the_lines_that_are_scrolled_to_or_led_to(browser, project):
    project.write(
        "first = 1\nn = 0\n" + "n += 1\n" * 1000 + "middle = n\n" + "n += 1\n" * 300 + "result = n + middle\n"
    )
    assert project.clew("slice", "--var", "result", "--format", "html", "-o", "slice.html", "main.py").returncode == 0
    browser.open(project.directory / "slice.html")
    browser.click("#causes .entry", "middle = n")
    browser.wait_until_drawn()
    assert browser.texts(".line.selected .number") == ["1003"]
    browser.evaluate("document.querySelectorAll('.chunk')[11].scrollIntoView()")
    for _ in range(2):  # one frame finds that it is in view, and the next draws it
        browser.wait_until_drawn()
    assert browser.texts("#L0-1110 code") == ["n += 1"]
