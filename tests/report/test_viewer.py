import pytest

from tests.browser import Browser
from tests.running import Project

pytestmark = pytest.mark.browser

AWKWARD = 'label = "🧵 </script><img src=x onerror=alert(1)> &amp; {{ 1 }}"; width = len(label)'
MAIN = ["from rates import scale", AWKWARD, *["spare = 0"] * 12, "if width > 3:", "    result = scale(width, spare)"]
RATES = ["RATE = 3", "def scale(n, unused):", "    return n * RATE"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("page"))
    project.write("\n".join(MAIN), "<b>.py")
    project.write("\n".join(RATES), "rates.py")
    assert project.clew("slice", "--var", "result", "--format", "html", "-o", "slice.html", "<b>.py").returncode == 0
    return project.directory / "slice.html"


@pytest.fixture(scope="module")
def browser():
    with Browser() as browser:
        yield browser


@pytest.fixture
def page(browser, path):
    browser.open(path)
    return browser


def listed(page, side):
    texts = page.texts(f"#{side} .entry > span > span")
    return set(zip(texts[::2], texts[1::2], strict=True))


def test_source_and_names_stay_text(page):
    assert page.texts("#L0-2 code") == [AWKWARD]
    assert page.texts(".path") == ["<b>.py", "rates.py"]
    assert page.evaluate("document.querySelectorAll('img, b').length") == 0
    page.click("#L0-2 mark", "width")
    assert page.texts("#selected mark") == ["width"]


def test_what_is_outside_the_slice_is_dimmed_or_folded_or_unmarked(page):
    assert page.texts(".dim .number") == ["3", "4", "13", "14"]
    page.click("summary", "8 lines")
    assert len(page.texts(".dim")) == 12
    assert "spare" not in "".join(page.texts("#L0-16 mark"))
    assert "width" in page.texts("#L0-16 mark")


def test_a_click_shows_causes_and_effects_across_files(page):
    assert page.texts("#selected mark") == ["result"]
    page.click("#L1-3 mark", "RATE")
    assert {("rates.py:1", "data"), ("<b>.py:16", "data")} <= listed(page, "causes")
    assert listed(page, "effects") == {("<b>.py:16", "data")}
    assert "1" in page.texts("#F1 .line.cause .number")
    page.click("#causes .entry", "RATE = 3")
    assert page.texts(".line.selected code") == ["RATE = 3"]
    assert listed(page, "causes") == {("<b>.py:1", "control")}


def test_the_keyboard_does_as_much(page):
    page.press("ArrowUp")
    assert page.texts(".line.selected .number") == ["15"]
    assert listed(page, "effects") == {("<b>.py:16", "control")}
    page.press("c", "Enter")
    assert page.texts("#selected mark") == ["width"]
    page.press("l")
    assert page.texts("#selected mark") == ["len(label)"]
    page.press("b", "b")
    assert page.texts(".line.selected .number") == ["15"]
    page.press("Escape")
    assert page.texts(".selected") == []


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
