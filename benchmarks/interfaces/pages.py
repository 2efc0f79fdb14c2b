"""Each HMI page in Chromium with an empty cache, from its address to the frame in which it is complete."""

import shutil

from playwright.sync_api import Page, Request, sync_playwright

from benchmarks.interfaces.meter import DEADLINE_S, Meter, expect, until
from benchmarks.interfaces.plant import DOUBTED
from benchmarks.interfaces.running import Station
from station.api.gate import COOKIE

PAGES = {  # and the size that matters
    "": "nodes",
    "history": "cycles",
    "cycle/{cycle}": "nodes",
    "report/{cycle}": "nodes",
    "recipes": "recipes",
    "recipes/new": "recipes",
    **{f"recipes/dome/{step}": "nodes" for step in ("surface", "tests", "teach", "review")},
    "recipes/steel-plate/limits": "cycles",
    "recipes/plate/revisions": "revisions",
    "alignment": "",
    **{f"quality/{tab}?recipe=steel-plate": "cycles" for tab in ("drift", "yield", "capability")},
    f"quality/masters?recipe={DOUBTED}": "cycles",
    "quality/studies?recipe=steel-plate": "readings",
    "quality/audits?recipe=steel-plate": "parts",
    "quality/metamodel": "rows",
    "users": "users",
    "audit": "entries",
    "sign-in": "users",
}
QUIET_FRAMES = 3  # with no request open, since one answer often leads to the next request

_DRAWN = """() => new Promise((done) => requestAnimationFrame(() => done(
  document.querySelector(".page")?.textContent && !document.querySelector(".page .plot:empty")
)))"""


def time_pages(station: Station, meter: Meter) -> None:
    station.test_dome()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for address, size in PAGES.items():
            with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
                if address != "sign-in":
                    context.add_cookies([{"name": COOKIE, "value": station.plant.token, "url": station.served.url}])
                page = context.new_page()
                with meter(f"#/{address.partition('?')[0]}", size):
                    _load(page, f"{station.served.url}/#/{address.format(**station.kept)}", address == "sign-in")


def _load(page: Page, url: str, signed_out: bool) -> None:
    pending: set[Request] = set()
    problems: list[str] = []
    page.on("request", lambda request: None if request.url.endswith("/events") else pending.add(request))
    page.on("requestfinished", lambda request: pending.discard(request))
    page.on("requestfailed", lambda request: pending.discard(request))
    page.on("console", lambda said: problems.append(f"{said.text} {said.location}") if said.type == "error" else None)
    page.on("pageerror", lambda error: problems.append(error.message))
    page.goto(url, timeout=1000 * DEADLINE_S)
    until(lambda: problems or all(page.evaluate(_DRAWN) and not pending for _ in range(QUIET_FRAMES)), 0)
    text = page.inner_text("main")
    expect(not problems, problems)
    expect("cannot be shown" not in text and (signed_out or not text.startswith("Sign in")), text)
