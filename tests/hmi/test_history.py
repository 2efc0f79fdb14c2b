"""The history, a cycle's page and its report."""

import httpx
from playwright.sync_api import expect

from tests.cli.conftest import RECIPE, TIMEOUT_S
from tests.hmi.line import activate, choose, scan, shows

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>&amp;"
MADE_OF_MARKUP = "main img, main b, dialog img, dialog b, .plot a"


def test_a_search_leads_to_a_cycle_and_its_report(visit, station):
    station.test("HI-1", "connecting-rod")
    record = station.test("HI-2-soft", "all-steps", batch="lot 7")
    page = visit(station, "operator", "#/history")
    page.get_by_label("Serial starts with").fill("hi-")
    page.keyboard.press("Enter")
    expect(page.locator("tbody a")).to_have_text(["HI-2-soft", "HI-1"])
    page.get_by_label("Verdict").select_option("fail")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("tbody a")).to_have_text(["HI-2-soft"])
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV", exact=True).click()
    exported = download.value.path().read_text("utf-8")
    assert ("HI-2-soft" in exported, "HI-1" in exported) == (True, False)

    page.get_by_role("link", name="HI-2-soft").click()
    expect(page.locator(".plot .point")).to_have_count(len(record["erp"]["bands"]))
    page.locator(".plot .point").first.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text(f"{record['erp']['bands'][0]['level_db']:.2f}")
    page.get_by_label("Maps of").select_option(index=1)
    expect(page.locator("figcaption").first).to_contain_text("Hz")

    page.get_by_role("link", name="Part report").click()
    page.emulate_media(media="print")
    titles = ["Vibration ERP, dB re 1 pW", "Resonance", "Barkhausen", "Traceability"]
    expect(page.locator("article h2")).to_have_text(titles)
    expect(page.locator("article .check-name")).to_have_count(len(record["checks"]))
    for text in ("Fail", "Simulated bench", "lot 7", record["id"]):
        expect(page.locator("article")).to_contain_text(text)
    expect(page.locator("a:visible, button:visible")).to_have_count(0)

    page.goto(f"{station.url}/#/history?serial_prefix=hi-&to=2001-01-01")
    expect(page.locator("main")).to_contain_text("No cycle matches")


def test_a_cycles_page_names_its_quantity_and_has_the_published_methods_figures(visit, station):
    record = station.test("HP-1")
    band = {"level_db": 71.234, "ci95_db": [71.1, 71.4], "risk": 0.02, "noise": 0.01}
    paper = {"bands": [band], "risk": 0.02, "points": 400, "rounds": 0, "distribution": "exact", "pretrained": False}
    record["erp"] |= {"quantity": "radiated", "weighting": "A", "paper": paper}
    page = visit(station, "operator", "#/history")
    page.route(f"**/cycles/{record['id']}", lambda route: route.fulfill(json=record))
    page.get_by_role("link", name="HP-1").click()
    expect(page.locator(".cycle-subtitle")).to_contain_text("Radiated sound power, dB(A)")
    expect(page.locator("section", has_text="The published method").locator("tbody")).to_contain_text("71.23")


def test_markup_in_a_serial_or_a_name_stays_text(visit, station):
    activate(station, RECIPE.replace('"small"', f'"{MARKUP}"').replace("limit_db = 150.0", "limit_db = 10.0"))
    page = visit(station, "administrator", expected="409")

    def is_text(where, times=1):
        expect(page.locator(where).get_by_text(MARKUP).nth(times - 1)).to_be_attached()
        expect(page.locator(MADE_OF_MARKUP)).to_have_count(0)

    choose(page, MARKUP)
    scan(page, MARKUP)
    shows(page, "Fail", MARKUP)
    is_text(".banner", 2)
    is_text(".line-recent")
    scan(page, MARKUP)
    page.get_by_role("button", name="Release retest").click()
    is_text("dialog", 2)
    page.get_by_role("link", name="History").evaluate("(link) => link.click()")  # leaving closes the dialog
    is_text("tbody", 2)
    page.get_by_role("link", name=MARKUP).click()
    is_text(".heading h1")
    page.get_by_role("link", name="Part report").click()
    is_text("article", 2)
    page.get_by_role("link", name="Audit").click()
    is_text("tbody")

    chart = """async (text) => {
      const [{ h }, { plain, plot }] = await Promise.all([import("./core/dom.js"), import("./ui/plot.js")]);
      const element = document.querySelector("main").appendChild(h("div.plot"));
      await plot(element, [{ y: [1], name: plain(text) }], { showlegend: true }, new AbortController());
    }"""
    text = MARKUP + "<a href='#/users'>%{y}</a>"
    page.evaluate(chart, text)
    expect(page.locator(".legendtext")).to_have_text(text)


def test_the_chart_code_is_compressed_and_fetched_once(station):
    first = httpx.get(f"{station.url}/plotly.min.js", timeout=TIMEOUT_S)
    assert "plotly.js v" in first.text[:100]
    assert first.num_bytes_downloaded < len(first.content) / 2
    again = httpx.get(first.url, headers={"If-None-Match": first.headers["etag"]}, timeout=TIMEOUT_S)
    assert again.status_code == 304
