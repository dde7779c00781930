"""Real Chromium against `sprout serve`, with its worker and the real models."""

import os
import re
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.installation import eventually

pytestmark = [pytest.mark.browser, pytest.mark.models]

PATIENCE_MS = 120_000  # Only keeps a failing test from hanging.
HANDBOOK = b"""# Handbook

Staff get 25 days of paid leave in each year. The office opens at 8 in the morning.
Probation lasts six months.
"""
QUESTIONS = {
    "How many days of paid leave do staff get?": "c",
    "When does the office open?": "c",
    "How long is probation? <img src=x onerror=alert(1)>": "i",
}


@pytest.fixture
def page():
    """A page that fails the test on a console error, a dialog or an outside request."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no chromium on PATH.")
    faults = []

    def block(route):
        faults.append(f"Outside request: {route.request.url}")
        route.abort()

    # Playwright runs an event loop, under which Django refuses queries: it must end with the test.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page()
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        page.route(re.compile(r"^(?!http://127\.0\.0\.1:)"), block)
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        yield page
        browser.close()
    assert faults == []


def check(page):
    """No serious axe finding, light or dark, and no sideways scrolling on a phone."""
    page.wait_for_selector("html:not([x-cloak])")
    page.evaluate("document.querySelectorAll('main details').forEach(d => d.open = true)")
    axe = Axe()
    found = axe.run(page).response["violations"]
    page.evaluate("document.documentElement.classList.add('dark')")
    page.evaluate("document.getAnimations().forEach(animation => animation.finish())")
    found += page.evaluate("axe.run({runOnly: ['color-contrast']})")["violations"]
    serious = [
        (violation["id"], [node["html"] for node in violation["nodes"]])
        for violation in found
        if violation["impact"] in ("serious", "critical")
    ]
    assert serious == [], page.url
    page.set_viewport_size({"width": 375, "height": 720})
    page.wait_for_function("document.documentElement.scrollWidth <= 375")
    page.set_viewport_size({"width": 1280, "height": 720})


def visit(page, name):
    with page.expect_navigation():
        page.get_by_role("navigation", name="Pages").get_by_role("link", name=name).click()


def press(page, key):
    page.wait_for_selector("body[data-keys]")
    with page.expect_navigation():
        page.keyboard.press(key)


def tile(page, name):
    return page.locator(f".tiles div:has(dt:text-is('{name}')) .figure")


def test_from_an_empty_installation_to_a_measured_project(page, installation, write):
    served = installation.serve(SPROUT_SWEEP_SECONDS="3")
    page.goto(served["address"])
    check(page)
    page.get_by_label("Username").fill(served["login"]["username"])
    page.get_by_label("Password").fill(served["login"]["password"])
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Create a project").click()
    page.get_by_label("Name").fill("staff")
    page.keyboard.press("Enter")

    upload_and_ask(page)
    review_by_keyboard(page)
    refit_and_read_the_report(page)
    for name in ("Settings", "Members and keys", "Notes", "Users"):
        visit(page, name)
        check(page)

    # The curve leaves out a random training fold, except for a log of stated confidences.
    visit(page, "New project")
    page.get_by_label("Kind").select_option("external")
    page.get_by_label("Name").fill("bot")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    log = write("log.csv", "confidence,correct\n0.9,1\n0.8,1\n0.6,0\n")
    installation.json("import_log", "bot", log, "--learn")
    explore_the_curve(page)


def upload_and_ask(page):
    file = {"name": "handbook.md", "mimeType": "text/markdown", "buffer": HANDBOOK}
    page.get_by_label("Files to add").set_input_files(file)
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("#documents .badge")).to_have_text("Ready")
    check(page)

    # A new project's first night is due at once. Let it pass, so that it changes nothing later.
    visit(page, "Overview")
    eventually(lambda: page.reload() and tile(page, "Volume").inner_text() == "0")

    visit(page, "Documents")
    page.get_by_role("link", name="Ask a question").click()
    for question in reversed(QUESTIONS):
        page.get_by_label("Your question").fill(question)
        page.keyboard.press("Enter")
        expect(page.locator(".asked").last).to_have_text(question)
    expect(page.locator(".asked")).to_have_count(3)
    expect(page.locator(".reply .draft").last).to_contain_text("25")
    check(page)
    page.locator(".place a").last.click()
    expect(page.locator(".stored")).to_contain_text("Probation lasts six months.")
    expect(page.locator("mark", has_text="Staff get 25 days of paid leave")).to_be_visible()
    check(page)


def review_by_keyboard(page):
    visit(page, "Review")
    check(page)
    first = page.locator("#question").inner_text()
    press(page, "u")
    press(page, "z")
    expect(page.locator("#question")).to_have_text(first)
    page.wait_for_selector("body[data-keys]")
    page.keyboard.press("n")
    page.keyboard.type("cui")  # In a field, these are letters and no verdicts.
    page.keyboard.press("Enter")
    expect(page.get_by_label("The right answer")).to_have_value("cui")
    for _ in QUESTIONS:
        press(page, QUESTIONS[page.locator("#question").inner_text()])
    expect(page.get_by_role("heading", name="Nothing left to review")).to_be_visible()


def refit(page):
    with page.expect_navigation():
        page.get_by_role("button", name="Re-fit now").click()
    expect(page.locator("[data-busy]")).to_have_count(0)


def refit_and_read_the_report(page):
    refit(page)
    expect(page.get_by_role("heading", name="In force now: Policy 3")).to_be_visible()
    check(page)
    visit(page, "Overview")
    expect(tile(page, "Volume")).to_have_text("3")
    expect(tile(page, "Backlog")).to_have_text("0")
    check(page)

    page.get_by_role("main").get_by_role("link", name="Report card").click()
    expect(tile(page, "Accuracy")).to_have_text("66.7%")
    check(page)
    page.reload()
    canvas = page.locator("canvas").first
    canvas.scroll_into_view_if_needed()
    first_bin = canvas.evaluate("c => Chart.getChart(c).getDatasetMeta(0).data[0].getCenterPoint()")
    canvas.click(position=first_bin)
    expect(page.get_by_role("link", name=re.compile("Labelled in Report"))).to_be_visible()
    check(page)
    page.locator("tbody a").first.click()
    expect(page.get_by_role("heading", name="Why this confidence")).to_be_visible()
    check(page)


def explore_the_curve(page):
    visit(page, "Policies")
    refit(page)
    visit(page, "Coverage curve")
    page.get_by_role("slider").press("End")
    expect(tile(page, "Coverage")).to_have_text("100%")
    expect(tile(page, "Error")).to_have_text("33.3%")
    expect(page.locator("[data-show=cost]")).to_have_text("333.3")  # A third wrong, at 10 each.
    page.get_by_label("and a review costs").fill("0")
    expect(tile(page, "Review load")).to_have_text("100%")
    page.get_by_label("and a review costs").fill("1")
    expect(tile(page, "Coverage")).to_have_text("66.7%")
    canvas = page.locator("canvas")
    width = canvas.bounding_box()["width"]
    canvas.drag_to(
        canvas, source_position={"x": 80, "y": 150}, target_position={"x": width - 9, "y": 150}
    )
    expect(tile(page, "Coverage")).to_have_text("100%")
    check(page)

    page.get_by_label("Set it by hand").check()
    page.get_by_label("Reason").fill("Answer everything")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Not certified. The threshold was set by hand.")).to_be_visible()
