"""What every screen shares, against a station that need not measure."""

import json

from playwright.sync_api import expect

from tests.hmi.editor import enter, press
from tests.hmi.served import PASSWORD, USERS

# Whether the ring of a marker on a corner of the part is closed: its colour lies in all four directions.
RING_AT_A_CORNER = """async () => {
  const { surfaceMap } = await import("./ui/map/index.js");
  const map = surfaceMap({ signal: new AbortController().signal });
  const canvas = map.element.querySelector("canvas");
  Object.assign(document.body.appendChild(canvas).style, { position: "fixed", width: "400px", height: "400px" });
  const nodes_m = Array.from({ length: 1600 }, (_, i) => [(i % 40) / 40, Math.floor(i / 40) / 40, 0]);
  map.set({ surface: { nodes_m, pitch_m: 1 / 40 }, marker: { position_m: nodes_m[0], tone: "fail" } });
  while (!map.frame()) await new Promise(requestAnimationFrame);
  const [x, y] = map.frame().project(nodes_m[0]).map((each) => (each * canvas.width) / 400);
  const holdsRed = (...box) =>
    canvas.getContext("2d").getImageData(...box).data.some((value, i, all) => !(i % 4) && value - all[i + 1] > 100);
  return [holdsRed(x, y, -80, 1), holdsRed(x, y, 80, 1), holdsRed(x, y, 1, -80), holdsRed(x, y, 1, 80)];
}"""
PLAIN_REASON = """async (record) => {
  const [{ plainReason }, { newPart }] = await Promise.all([import("./steps/index.js"), import("./core/part.js")]);
  return plainReason(newPart(record)).replaceAll("\\u00a0", " ");
}"""


def test_the_map_the_reasons_and_the_size_of_the_type(visit, station):
    page = visit(station, None, "#/sign-in")
    assert page.evaluate(RING_AT_A_CORNER) == [True] * 4

    band = {"low_hz": 282, "high_hz": 355, "level_db": 88.1, "ci95_db": [87.9, 88.3], "limit_db": 88.2, "risk": 0.47}
    record = {"verdict": "inconclusive", "reason": "as recorded", "erp": {"bands": [band]}, "checks": []}
    expected = "Too close to call: 282\u2013355 Hz is over its limit with a chance of 47 %."
    assert page.evaluate(PLAIN_REASON, record) == expected
    record["erp"]["doubts"] = ["a glance was surprising"]
    assert page.evaluate(PLAIN_REASON, record) == "As recorded."

    page.get_by_role("link", name="Line").click()  # whose styles enlarge the type, and stay loaded
    expect(page.locator(".banner")).to_be_visible()
    page.set_viewport_size({"width": 1920, "height": 1080})
    page.get_by_role("link", name="History").click()
    expect(page.get_by_role("heading", name="History")).to_be_visible()
    page.evaluate("document.body.appendChild(document.createElement('i')).className = 'line'")  # as a chart has
    expect(page.locator("html")).to_have_css("font-size", "16px")


def test_on_a_real_bench_no_recipe_is_chosen_for_the_operator(visit, station):
    page = visit(station, "operator", "#/sign-in")
    status = station.rest.get("/state").json() | {"simulated": False}
    snapshot = json.dumps({"type": "snapshot", "status": status, "live": []})
    page.route("**/events", lambda route: route.fulfill(content_type="text/event-stream", body=f"data: {snapshot}\n\n"))
    page.goto(station.url)
    expect(page.get_by_label("Recipe")).to_contain_text("steel-plate")
    expect(page.get_by_label("Recipe")).to_have_value("")


def test_a_surface_that_the_laser_only_grazes_is_objected_to_at_the_first_step(visit, station):
    page = visit(station, "technician", "#/recipes/new")
    page.get_by_role("radio", name="Mesh").check()
    enter(page, Name="trough", Lowest_band=400, Highest_band=400)
    corners = [(x, y, z) for x, z in ((0, 0), (100, 0), (100, -100)) for y in (0, 100)]  # a top, and a wall
    text = "".join(f"v {x} {y} {z}\n" for x, y, z in corners) + "f 1 3 4 2\nf 3 5 6 4\n"
    page.get_by_label("Mesh file").set_input_files({"name": "a.obj", "mimeType": "text/plain", "buffer": text.encode()})
    page.get_by_label("Mesh unit").select_option("mm")
    press(page, "Create")
    expect(page.locator(".recipe-body > .notice")).to_contain_text("off the normal")
    expect(page.locator(".path a:has(.next)")).to_contain_text("Surface")


def test_an_upload_can_be_cancelled_and_a_technician_who_has_left_is_signed_out(visit, station):
    page = visit(station, None, "#/recipes")
    enter(page, Name=USERS["technician"], Password=PASSWORD)
    press(page, "Sign in")
    press(page, "Import…")
    page.route("**/recipes/import", lambda route: None)  # a slow network
    page.get_by_label("File").set_input_files({"name": "a.toml", "mimeType": "text/plain", "buffer": b"name = 'a'"})
    enter(page, Reason="new")
    press(page, "Import")
    press(page.get_by_role("dialog", name="Upload"), "Cancel")
    expect(page.get_by_role("dialog")).to_contain_text("The upload was cancelled")

    page.evaluate("localStorage.touched_ms -= 16 * 60_000")
    page.keyboard.press("Shift")  # whoever comes next does not renew it
    expect(page.locator("main")).to_contain_text("This page needs the technician's role")
    assert page.request.get(f"{station.url}/api/v1/jobs").status == 401
