"""The web page, in real Chromium."""

import json
import re
from contextlib import ExitStack
from urllib.parse import quote

import pytest
import rdflib
from playwright.sync_api import expect

from tests.service.running import EX, chromium, eventually, serving

CONCEPTS = ["OuterW", "Cotton", "Dblue", "CHN"]
PAPER = "/?" + "&".join(f"concept={name}" for name in CONCEPTS)
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True}
ARABIC = "DNA تحليل الدم"
TABLE = "resource\tconcept\tfrequency\nSKU-1\tCat\t0.4\nSKU-1\tOak\t\nSKU-2\tLong\t\nSKU-2\tBlood\t\n"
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

    def open_page(service, path="/", routes=None, **device):
        page = stack.enter_context(browser.new_page(**device)) if device else tab
        page.goto("about:blank")
        for event, listener in {
            "pageerror": lambda error: faults.append(error),
            "console": lambda said: "Failed to load" in said.text or faults.append(said.text),
            "request": lambda request: request.url.startswith(service.url) or faults.append(request.url),
        }.items():
            page.on(event, listener)
            stack.callback(page.remove_listener, event, listener)
        for pattern, handler in (routes or {}).items():
            page.route(pattern, handler)
        stack.callback(page.unroute_all, behavior="ignoreErrors")
        page.goto(service.url + path)
        return page

    with stack:
        yield open_page
    assert faults == []


@pytest.fixture(scope="module")
def shop(tmp_path_factory, taxonomy):
    """A table that can be changed, with frequencies, minted IRIs, awkward labels and long lists."""
    folder, kinds = tmp_path_factory.mktemp("shop"), range(150)
    (folder / "life.ttl").write_text(
        f"""{taxonomy} :Long rdfs:subClassOf :Animal ; rdfs:label "{"Donaudampfschiff" * 12}" .
        :Blood rdfs:subClassOf :Plant ; rdfs:label "{ARABIC}" .
        <http://example.org/a?b=c%2C&d=é#fragment> a owl:Class .
        {" ".join(f":K{n} rdfs:subClassOf :Kind . :big wosr:annotatedWith :K{n} ." for n in kinds)}
        :Fern skos:altLabel "twin" . :Dog skos:altLabel "twin" .
        :near wosr:annotatedWith :K1, :K2 .""",
        "utf-8",
    )
    (table := folder / "shop.tsv").write_text(TABLE)
    with serving("-s", folder / "life.ttl", "-s", table, "--refresh", 0.1, "--settle", 0.1) as service:
        yield service, table


def chips(page):
    return page.locator(".chip .label")


def press(scope, name):
    scope.get_by_role("button", name=name).click()


def copied(page, button, what):
    press(page, button)
    expect(page.locator("#toast")).to_have_text(f"{what} copied")
    return page.evaluate("navigator.clipboard.readText()")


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
    expect(page.locator("#tree .count").first).to_have_text("12")
    page.locator('#tree [tabindex="0"]').focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#tree .label", has_text="DeepC")).to_be_visible()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    shows(page, index.search(["DeepC"]))
    page.locator("#tree .label", has_text="Blend").dblclick()
    shows(page, index.search(["DeepC", "Blend"]))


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
    expect(page.locator("#status")).to_be_focused()
    page.get_by_role("button", name="Show more").click()
    shows(page, index.search(like="R2", top="all"))
    expect(page.locator(".hit > summary").nth(10)).to_be_focused()


def test_the_link_and_the_sparql_give_the_same_hits(visit, clothing, index):
    page = visit(clothing, PAPER + f"&concept={EX.replace('#', '%23')}Silk&threshold=0.5")
    page.get_by_label("Role of Silk").select_option("without")
    expected = index.search(["OuterW", "Cotton", "Dblue", "CHN"], without="Silk", threshold=0.5, top=10)
    shows(page, expected)

    rows = rdflib.Graph().query(copied(page, "Copy as SPARQL", "SPARQL"))
    assert [str(row.resource) for row in rows] == [hit.iri for hit in expected]
    shows(visit(clothing, copied(page, "Copy link", "Link").removeprefix(clothing.url)), expected)


def test_a_misspelt_name_offers_a_cure(visit, clothing, index):
    page = visit(clothing, "/?concept=Coton")
    page.get_by_role("alert").get_by_role("button", name="Cotton", exact=True).click()
    shows(page, index.search(["Cotton"]))


def test_an_ambiguous_name_is_settled_by_labels(visit, shop):
    page = visit(shop[0], "/?concept=twin^2")
    expect(page.get_by_role("alert")).to_contain_text("“twin” names several concepts")
    press(page, "Fern, under Plant")
    expect(page.locator(".chip")).to_contain_text("Fern×2")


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
    page.get_by_label("Token", exact=True).fill(" sesame ")
    page.keyboard.press("Enter")
    hostile = page.locator(".hit", has_text=markup).nth(1)
    hostile.locator("summary").first.click()
    expect(hostile.locator(".name")).to_have_text(markup)
    expect(hostile).to_contain_text("javascript:alert(1)")
    expect(hostile.get_by_role("link")).to_have_count(0)
    page.locator("#typed").fill("img")
    expect(page.locator("#suggestions .label")).to_have_text([f"{markup} cat"])
    assert (page.locator(".layout img").count(), page.title(), "sesame" in page.url) == (0, "wosr", False)

    page.keyboard.press("Escape")
    query = copied(page, "Copy as SPARQL", "SPARQL")
    assert "sesame" not in query
    assert (
        len(rdflib.Graph().query(query.replace("YOUR_TOKEN", "sesame"))) == page.locator(".hit").count() == 3
    )


def test_the_footer_leads_to_an_api_page_whose_examples_run(visit, guarded):
    page = visit(guarded, **PHONE)
    page.get_by_label("Token", exact=True).fill("sesame")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="SPARQL endpoint").click()
    expect(page.locator("#sparql-url")).to_contain_text("/sparql?access_token=YOUR_TOKEN")
    page.evaluate("document.querySelectorAll('.route').forEach(route => route.open = true)")
    page.evaluate("document.querySelectorAll('.trial button').forEach(button => button.click())")
    routes = sum(map(len, guarded.get("/openapi.json")["paths"].values()))
    expect(page.locator(".trial pre")).to_contain_text(["HTTP 200"] * (routes + 3))
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_pasted_sentence_becomes_chips(visit, clothing, index):
    page = visit(clothing)
    page.evaluate("navigator.clipboard.writeText('😀 A dark blue jacket in cotton, but no silk.')")
    page.keyboard.press("Control+V")
    expect(chips(page)).to_have_text(["Dblue", "Jacket", "Cotton", "Silk"])
    expect(page.locator(".understood mark")).to_have_text(["dark blue", "jacket", "cotton", "silk"])
    shows(page, index.search(["Dblue", "Jacket", "Cotton"]))
    press(page, "Use likelihood")
    shows(page, index.search(["Dblue", "Jacket", "Cotton"], absent="Silk", score="likelihood"))
    page.go_back()
    expect(page.locator(".understood")).to_be_visible()


def test_importance_and_pages(visit, clothing, index):
    page = visit(clothing, PAPER + "&top=4&threshold=0.3")
    page.get_by_label("Role of Cotton").focus()
    page.get_by_label("Role of Cotton").select_option("concept^3")
    hits = index.search(["OuterW", "Cotton^3", "Dblue", "CHN"], threshold=0.3)
    shows(page, hits[:4])
    expect(chips(page)).to_have_text(CONCEPTS)
    expect(page.get_by_label("Role of Cotton")).to_be_focused()
    expect(page.locator(".node.requested").nth(1)).to_have_text("Cotton ×3")
    press(page, "Next")
    shows(page, hits[4:8])
    expect(page.locator("#status")).to_contain_text(f"5–8 of {len(hits)}")
    press(page, "Next")
    shows(page, hits[8:])
    expect(page.get_by_role("button", name="Next")).to_have_count(0)
    press(page, "Previous")
    shows(page, hits[4:8])
    page.locator("#score").select_option("dice")
    shows(page, index.search(CONCEPTS, score="dice", top=4))
    expect(page.locator(".notice")).to_contain_text("Importance counts only")


def test_a_ruled_out_concept_counts_against_and_outlasts_the_score(visit, shop):
    page = visit(shop[0], "/?concept=Oak&absent=Cat&score=likelihood")
    expect(page.locator(".titles")).to_have_text(
        [re.compile("^You asked for.*Evidence"), re.compile("^You ruled")]
    )
    expect(page.locator(".pair.against .node")).to_have_text(["Cat", "Cat in 40%"])
    expect(page.locator(".pair.same .node")).to_have_text(["Oak", "Oak"])
    page.locator("#score").select_option("semsim")
    expect(page.locator(".chip.absent.unused .label")).to_have_text("Cat")
    rows = rdflib.Graph().query(copied(page, "Copy as SPARQL", "SPARQL"))
    expect(page.locator(".hit .name")).to_have_text([str(row.resource) for row in rows])
    expect(page.locator(".hit .name").first).to_have_text("SKU-1")


@pytest.mark.parametrize(
    ("link", "message", "count"),
    [
        ("concept=Wool&require=Silk&require=Pant&threshold=0.1", "The filters leave out", 0),
        ("concept=Wool&concept=Vest&require=Wool&threshold=0.99", "threshold. The best score is 0.", 0),
        ("concept=Wool&offset=50", "end before this page", 0),
        ("without=Wool", "only leave resources out", 0),
        ("require=Natural&require=CHN&score=jaccard", "have every", 3),
        ("concept=Wool&without=Wool", "Wool cannot be both", 10),
        ("concept=Kind&top=2.5", "“2.5”, was left out", 10),
        ("text=a+jacket&top=2", "Understood", 2),
        ("concept=Kind&top=all", "", 12),
        ("concept=Wool&score=best", "unknown score", 0),
    ],
)
def test_the_page_gives_the_true_reason(visit, clothing, link, message, count):
    page = visit(clothing, f"/?{link}")
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#message")).to_contain_text(message)
    expect(page.locator(".hit")).to_have_count(count)
    assert not re.search("https?:|Input should", page.locator("#message").inner_text())


def test_a_concept_is_in_the_request_once(visit, clothing):
    curie = clothing.get("/api/concept", concept="Wool")["curie"]
    page = visit(clothing, f"/?concept=Wool&concept={quote(curie)}&concept={quote(EX)}Wool&without=Silk")
    expect(page.get_by_role("button", name="Remove Wool", exact=True)).to_have_count(1)
    page.keyboard.type("silk\n")
    expect(page.locator("#toast")).to_contain_text("already in the request, as “without”")
    expect(chips(page)).to_have_text(["Wool", "Silk"])


@pytest.mark.parametrize("encode", [str, lambda iri: quote(iri, safe="")], ids=["as it is", "encoded"])
def test_openrefine_links_to_a_concept(visit, shop, encode):
    service, iri = shop[0], "http://example.org/a?b=c%2C&d=é#fragment"
    link = service.get("/reconcile")["view"]["url"].replace("{{id}}", encode(iri))
    expect(chips(visit(service, link.removeprefix(service.url)))).to_have_text(["fragment"])


def test_back_returns_to_the_same_place(visit, clothing, index):
    page = visit(clothing, PAPER, viewport={"width": 1280, "height": 720})  # with a history of its own
    for place in (3, 6, 8):
        page.locator(".hit > summary").nth(place).click()
    more = page.locator(".hit").nth(8).get_by_role("button", name="More like this")
    more.scroll_into_view_if_needed()
    steps, scroll = page.evaluate("[history.length, scrollY]")
    more.click()
    shows(page, index.search(like=index.search(CONCEPTS)[8].iri))
    assert page.evaluate("[history.length, scrollY]") == [steps + 1, 0]
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(more).to_be_focused()
        expect(page.locator(".hit[open] .rank")).to_have_text(["1", "4", "7", "9"])
        assert page.evaluate("scrollY") == scroll > 0


def test_the_focus_is_never_lost(visit, clothing):
    page = visit(clothing)
    page.locator(".example").first.click()
    expect(page.locator("#status")).to_be_focused()
    page = visit(clothing, PAPER)
    page.get_by_text("All its concepts").click()
    page.locator(".tag", has_text="Jacket").click()
    expect(page.locator(".hit[open] .node.requested")).to_have_count(5)
    expect(page.locator(".tag", has_text="Jacket")).to_be_focused()


def test_a_long_explanation_does_not_bury_the_list(visit, shop):
    page = visit(shop[0], "/?like=big")
    expect(page.locator(".hit .name")).to_have_text(["http://example.org/near"])
    expect(page.locator(".hit[open]")).to_have_count(0)
    page.locator(".hit > summary").click()
    expect(page.locator(".pair:visible")).to_have_count(6)
    page.get_by_text("144 more pairs").click()
    expect(page.locator(".pair:visible")).to_have_count(150)


def test_a_phone_keeps_the_request_and_the_tree_in_sight(visit, shop):
    page = visit(shop[0], **PHONE)
    expect(page.locator(".example span", has_text="Donau")).not_to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.get_by_role("heading", name="Hierarchy").tap()
    for label in (page.locator("#tree .label", has_text=text) for text in (ARABIC, "Donau")):
        label.tap()
        expect(page.locator(".node.requested", has_text=label.inner_text())).to_have_count(1)
        expect(label).to_be_in_viewport()
        expect(chips(page).last).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.locator("#score").bounding_box()["width"] > 250
    for arabic in page.get_by_text(ARABIC).all():
        expect(arabic).to_have_css("direction", "rtl")


def test_enter_takes_what_was_typed_however_late_the_suggestions(visit, clothing):
    held = []
    page = visit(clothing, routes={"**/api/suggest?*": lambda route: held.append(route)})
    page.keyboard.type("dark blue\nwool\ncot")
    expect(page.locator("#typed")).to_have_value("cot")
    eventually(lambda: page.wait_for_timeout(50) or (held and "text=cot&" in held[-1].request.url))
    for route in held[::-1]:
        route.continue_()
    page.unroute_all(behavior="ignoreErrors")
    expect(chips(page)).to_have_text(["Dblue", "Wool"])
    page.locator("#typed").blur()
    page.locator("#typed").focus()
    page.keyboard.press("Enter")
    expect(chips(page)).to_have_text(["Dblue", "Wool", "Cotton"])


def bad_gateway(route):
    route.fulfill(status=502, content_type="text/html", body="<h1>Bad Gateway</h1>")


def cut_short(route):
    route.fulfill(content_type="application/json", body=json.dumps({"results": []})[:5])


@pytest.mark.parametrize(
    ("pattern", "fault", "message"),
    [
        ("**/api/**", bad_gateway, "not available (HTTP 502)"),
        ("**/api/search", cut_short, "arrived damaged"),
        ("**/api/concept?concept=*", lambda route: route.abort(), "cannot be reached"),
    ],
)
def test_a_failed_search_can_be_tried_again(visit, clothing, index, pattern, fault, message):
    page = visit(clothing, PAPER, {pattern: fault})
    expect(page.locator("#message").get_by_role("alert")).to_contain_text(message)
    page.unroute_all()
    press(page.locator("#message"), "Try again")
    shows(page, index.search(CONCEPTS))
    expect(page.locator("#tree .label", has_text="Material")).to_be_visible()


def test_the_tree_recovers_from_faults(visit, shop):
    page = visit(shop[0], routes={"**/api/concept?*": bad_gateway})
    again = page.locator("#tree").get_by_text("Try again")
    expect(again).to_be_visible()
    page.unroute_all()
    again.click()
    page.get_by_role("treeitem", name="Kind").locator(".twist").first.click()
    expect(page.get_by_text("50 more…")).to_be_attached()
    page.route("**/api/concept?*", bad_gateway)
    page.get_by_text("50 more…").click()
    expect(again).to_be_visible()
    page.unroute_all()
    again.click()
    expect(page.get_by_role("treeitem", name=re.compile(r"^K\d"))).to_have_count(150)


def test_the_page_never_dates_old_hits_as_new(visit, shop):
    service, table = shop
    page = visit(service, "/?concept=Dog")
    expect(page.locator(".hit .name")).to_have_text(["SKU-1", "SKU-2"])
    as_of = page.locator("#freshness").inner_text()
    table.write_text(TABLE + "SKU-3\tDog\t\nSKU-4\tDgo\t\n")
    expect(page.locator("#staleness")).to_contain_text("has changed")
    expect(page.locator("#freshness")).to_have_text(as_of)
    press(page, "Update")
    expect(page.locator(".hit .name")).to_have_text(["SKU-3", "SKU-1", "SKU-2"])
    expect(page.locator("#about")).to_contain_text("5 resources")
    expect(page.get_by_role("treeitem", name="Animal: 3 resources")).to_be_visible()
    expect(page.locator("#notices")).to_contain_text("Dgo")
    expect(page.locator("#staleness")).to_be_empty()
    table.write_text("not a table")
    expect(page.locator("#staleness")).to_contain_text("old answers are being served")
    table.write_text(TABLE)
    eventually(lambda: service.hits("Dog") == ["SKU-1", "SKU-2"])
