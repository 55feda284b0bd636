"""The report as Chromium shows it: on a desktop, on a phone, in print and in a notebook."""

import os
import shutil
import warnings

import pytest

import fastbleu as fb
from tests.support.generated import edited, sentences

webdriver = pytest.importorskip("selenium.webdriver")

MARKUP = "<img src=x onerror=document.title=1></svg></style>{{ 7 }} $x^2$ &amp;\u202e\x1b"
ARABIC, CHINESE = "يرجى إغلاق النافذة قبل أن تغادر", "请在离开之前关上窗户"
REFERENCES = [ARABIC, CHINESE, f"{MARKUP} {'long' * 60}", *sentences(9)]
SYSTEMS = {
    "base": ["يرجى فتح الباب", "请开门", "x", *edited(REFERENCES[3:], 0.1, 1)],
    MARKUP: REFERENCES,
    "third" * 20: [*REFERENCES[:3], *edited(REFERENCES[3:], 0.3, 2)],
}
OPEN_ALL = "document.querySelectorAll('details').forEach(one => one.open = true)"


@pytest.fixture(scope="module")
def report():
    labels, metrics = [MARKUP, CHINESE, ARABIC] * 4, [fb.BLEU(as_is=True), fb.WER(as_is=True)]
    with warnings.catch_warnings(action="ignore", category=fb.InputWarning):
        return fb.report(SYSTEMS, REFERENCES, metrics, groups=labels, sources=[MARKUP] * 12)


@pytest.fixture(scope="module")
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    switches = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync"]
    switches += ["disable-background-networking", "disable-component-update"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        switches.append("no-sandbox")  # without which Chromium will not start as root
    for switch in switches:
        options.add_argument(f"--{switch}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        yield chromium


@pytest.fixture
def page(browser, report, tmp_path):
    report.save(tmp_path / "report.html")
    resize(browser, 1280)
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "screen"})
    browser.get((tmp_path / "report.html").as_uri())
    return browser


def resize(browser, width):
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)


def each(page, selector, expression):
    script = f"return [...document.querySelectorAll(arguments[0])].map(one => {expression})"
    return page.execute_script(script, selector)


def test_text_stays_text_and_nothing_is_fetched(page):
    shown = MARKUP[:-2] + r"\u202e\x1b"
    assert page.title.startswith(f"{shown} ")
    for selector in "#scores .name", "#groups thead .name", ".given p":
        assert shown in each(page, selector, "one.textContent")
    assert any(text.startswith("<img src") for text in each(page, "svg text", "one.textContent"))
    assert each(page, "img, script, link, iframe, [src]", "1") == []
    assert page.execute_script("return performance.getEntriesByType('resource')") == []
    assert page.get_log("browser") == []


def test_a_click_leads_from_a_system_to_its_section_and_from_an_ngram_to_its_examples(page):
    ngram = page.find_elements("css selector", "#system-2 .gained summary")[0]
    marks = "#system-2 .gained details:first-of-type mark"
    assert not any(each(page, "#system-2", "one.checkVisibility()"))
    page.find_element("css selector", "a[href='#system-2']").click()
    assert not any(each(page, marks, "one.checkVisibility()"))
    ngram.click()
    seen = set(each(page, marks, "one.checkVisibility() && one.textContent")) - {False}
    assert seen == {ngram.find_element("css selector", "bdi").text}


@pytest.mark.parametrize(("width", "side_by_side"), [(1280, True), (360, False)])
def test_the_page_fits_the_screen(page, width, side_by_side):
    resize(page, width)
    page.execute_script(OPEN_ALL)
    assert page.execute_script("return document.documentElement.scrollWidth") <= width
    tops = "new Set([...one.children].map(side => side.offsetTop)).size"
    assert set(each(page, ".outputs", tops)) == {1 if side_by_side else 2}
    assert min(each(page, "svg text", "one.getBoundingClientRect().height")) >= 10
    assert min(each(page, "svg text", "one.getBoundingClientRect().left")) >= 0


def test_each_script_has_its_direction_and_its_glyphs(page):
    quotes = each(page, ".given p", "[one.textContent, getComputedStyle(one).direction, one.lang]")
    assert [ARABIC, "rtl", ""] in quotes
    assert [CHINESE, "ltr", "zh"] in quotes


def test_print_has_every_section_within_the_width_of_the_paper(page):
    resize(page, 680)  # A4 less its margins
    page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    assert each(page, ".section > div", "one.checkVisibility()") == [True, True]
    assert page.execute_script("return document.documentElement.scrollWidth") <= 680


def test_a_notebook_shows_it_in_a_frame_whose_links_stay_inside(browser, report, tmp_path):
    notebook = tmp_path / "notebook.html"
    notebook.write_text(f"<meta charset=utf-8>{report._repr_html_()}", encoding="utf-8")
    browser.get(notebook.as_uri())
    browser.switch_to.frame(0)
    browser.find_element("css selector", "a[href='#system-2']").click()
    assert each(browser, "#system-2", "one.checkVisibility()") == [True]
    browser.switch_to.default_content()
