"""The HTML pages in headless Chromium, offline, at a mobile viewport size."""

import json

import pytest

import equimt
from equimt_evaluate.report import sentences
from report.browser import CHROMIUM_PATH, launch_chromium

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser(skip_or_fail):
    if not CHROMIUM_PATH:
        skip_or_fail("no chromium on PATH")
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def open_page(browser):
    """Return a function that opens a page. Fail on a console error, an extra request or an injected script."""
    page = browser.new_page(viewport={"width": 360, "height": 740}, offline=True)
    errors, requests = [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.on("request", lambda request: requests.append(request.url))

    def navigate(path):
        page.goto(path.as_uri())
        return page

    yield navigate
    assert (errors, len(requests), page.evaluate("window.injected")) == ([], 1, None)
    page.close()


def fits_viewport(page):
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_headline_is_at_the_top_and_the_page_fits_a_mobile_viewport(open_page, report_directory):
    page = open_page(report_directory / "report.html")
    assert "“glove” is less biased" in page.locator("h1").inner_text()
    assert page.locator("h1").bounding_box()["y"] < 100
    assert "The data is synthetic" in page.locator(".banner").inner_text()
    assert page.locator("#occupations svg").count() == 4
    assert page.locator("#occupations svg text").first.bounding_box()["height"] >= 10
    assert fits_viewport(page)
    assert json.loads(page.locator("#study").inner_text())["name"].startswith("</script>")


def test_sentence_search_ignores_case_and_accents(open_page, report_directory):
    page = open_page(report_directory / "report.html")
    page.select_option("#filter", "All")
    page.fill("#search", "MARIA engineer civil")
    assert page.locator("article").count() == 1
    assert "María" in page.locator("article").inner_text()
    page.fill("#search", "")
    page.select_option("#filter", "Variants disagree")
    assert "none, identical, noisy" in page.locator("article").first.inner_text()
    initial_count = page.locator("article").count()
    page.click("#show-more")
    assert page.locator("article").count() > initial_count


def test_html_in_sentences_is_escaped(open_page, report_directory):
    page = open_page(report_directory / "report.html")
    page.select_option("#dataset", "news")
    page.fill("#search", "injected")
    text = page.locator("#list").inner_text()
    assert "<script>window.injected = 1</script>" in text and '=HYPERLINK("x") <img' in text
    assert page.locator("#list img, #list script").count() == 0


def test_audit_page_lists_misgendered_sentences_beyond_the_row_limit(open_page, tmp_path, monkeypatch):
    monkeypatch.setattr(sentences, "MAX_DISPLAYED_ROWS", 2)
    correct_pair = "He is a doctor.", "Es un médico."
    misgendered_pair = (
        "😀 She is a doctor. <script>injected=1</script>",
        "😀 Es un médico. <!--",
    )
    sources, translations = zip(*[correct_pair] * 4, *[misgendered_pair] * 9, strict=True)
    equimt.audit(lang="es", src=sources, hyp=translations, html=tmp_path / "audit.html")
    page = open_page(tmp_path / "audit.html")
    assert page.locator("h1").inner_text().startswith("9 of the 13 segments")
    assert page.locator("article").count() == 9
    assert page.locator("#scores .findings").count() == 1
    assert "<script>injected=1</script>" in page.locator("article").first.inner_text()
    assert "médico" in " ".join(page.locator(".wrong mark").all_inner_texts()).split()
    assert fits_viewport(page)
