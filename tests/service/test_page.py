"""The web page, in real Chromium."""

import re
from contextlib import ExitStack

import pytest
import rdflib
from playwright.sync_api import expect

from tests.service.running import EX, chromium

PAPER = "/?concept=OuterW&concept=Cotton&concept=Dblue&concept=CHN"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def tab(browser):
    """Shared, since a new one costs more than most tests."""
    return browser.new_page(permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def visit(browser, tab):
    """Any script error, breach of the content policy or request to another host fails the test."""
    faults, stack = [], ExitStack()

    def open_page(service, path="/", **device):
        page = stack.enter_context(browser.new_page(**device)) if device else tab
        page.goto("about:blank")
        for event, listener in {
            "pageerror": lambda error: faults.append(error),
            "console": lambda said: "Failed to load" in said.text or faults.append(said.text),
            "request": lambda request: request.url.startswith(service.url) or faults.append(request.url),
        }.items():
            page.on(event, listener)
            stack.callback(page.remove_listener, event, listener)
        page.goto(service.url + path)
        return page

    with stack:
        yield open_page
    assert faults == []


def shows(page, results):
    expect(page.locator(".hit .name")).to_have_text([hit.label for hit in results])


def test_a_search_by_keyboard_alone(visit, clothing, index):
    page = visit(clothing)
    expect(page.locator("#typed")).to_be_focused()
    page.keyboard.type("dark b")
    page.keyboard.press("Enter")
    shows(page, index.search(["Dblue"]))
    page.keyboard.type("woo")
    expect(page.locator("#suggestions .label")).to_have_text(["Wool", "WoolBlend"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    shows(page, index.search(["Dblue", "WoolBlend"]))
    page.keyboard.press("Backspace")
    shows(page, index.search(["Dblue"]))
    page.go_back()
    expect(page.locator(".chip .label")).to_have_text(["Dblue", "WoolBlend"])

    page.locator("#typed").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("End")
    expect(page.locator(".empty")).to_contain_text("threshold")
    page.locator("#threshold").fill("0.6")
    shows(page, index.search(["Dblue", "WoolBlend"], threshold=0.6))


def test_the_hierarchy_by_keyboard(visit, clothing, index):
    page = visit(clothing)
    expect(page.locator("#tree .label")).to_have_count(14)
    expect(page.locator("#tree .weight").first).to_have_text("0.25")
    page.locator('#tree [tabindex="0"]').focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#tree .label", has_text="DeepC")).to_be_visible()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    shows(page, index.search(["DeepC"]))


def test_a_result_shows_why_and_leads_on(visit, clothing, index):
    page = visit(clothing, PAPER)
    first = page.locator(".hit").first
    expect(first.locator(".pair").nth(2).locator(".node")).to_have_text(["Dblue", "Color", "Pied"])
    expect(first.get_by_role("link")).to_have_attribute("href", EX + "R2")
    first.get_by_role("button", name="Jacket").click()
    expect(page.get_by_role("treeitem", name=re.compile("^Jacket"))).to_be_focused()
    first.get_by_text("All its concepts").click()
    expect(first.locator(".tag")).to_have_text(["CHN", "Cotton", "Jacket", "Pied"])
    first.get_by_role("button", name="More like this").click()
    shows(page, index.search(like="R2"))
    page.get_by_role("button", name="Show more").click()
    shows(page, index.search(like="R2", top="all"))


def test_the_link_and_the_sparql_give_the_same_hits(visit, clothing, index):
    page = visit(clothing, PAPER + f"&concept={EX.replace('#', '%23')}Silk&threshold=0.5")
    page.get_by_label(re.compile("Role of .*Silk")).select_option("without")
    expected = index.search(["OuterW", "Cotton", "Dblue", "CHN"], without="Silk", threshold=0.5, top=10)
    shows(page, expected)

    def copied(button, what):
        page.get_by_role("button", name=button).click()
        expect(page.locator("#toast")).to_have_text(f"{what} copied")
        return page.evaluate("navigator.clipboard.readText()")

    rows = rdflib.Graph().query(copied("Copy as SPARQL", "SPARQL"))
    assert [str(row.resource) for row in rows] == [hit.iri for hit in expected]
    shows(visit(clothing, copied("Copy link", "Link").removeprefix(clothing.url)), expected)


def test_a_misspelt_name_offers_a_cure(visit, clothing, index):
    page = visit(clothing, "/?concept=Coton")
    page.get_by_role("alert").get_by_role("button", name="Cotton", exact=True).click()
    shows(page, index.search(["Cotton"]))


def test_a_phone_in_the_dark(visit, clothing):
    page = visit(clothing, PAPER, viewport={"width": 320, "height": 640}, has_touch=True, color_scheme="dark")
    page.locator(".hit > summary").nth(1).tap()
    expect(page.locator(".why")).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert max(map(int, re.findall(r"\d+", colour))) < 40


def test_a_token_is_asked_for_and_data_stays_text(visit, guarded, markup):
    page = visit(guarded, "/?concept=http://example.org/Cat")
    page.get_by_label("Token", exact=True).fill("wrong")
    page.keyboard.press("Enter")
    expect(page.locator("#token-hint")).to_contain_text("refused")
    page.get_by_label("Token", exact=True).fill("sesame")
    page.keyboard.press("Enter")
    hostile = page.locator(".hit", has_text=markup).nth(1)
    hostile.locator("summary").first.click()
    expect(hostile.locator(".name")).to_have_text(markup)
    expect(hostile).to_contain_text("javascript:alert(1)")
    expect(hostile.get_by_role("link")).to_have_count(0)
    page.locator("#typed").fill("img")
    expect(page.locator("#suggestions .label")).to_have_text([f"{markup} cat"])
    assert (page.locator(".layout img").count(), page.title(), "sesame" in page.url) == (0, "wosr", False)
