import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=20_000)
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, server):
    """Opens the page. No script may fail or open a dialog, and nothing may come from elsewhere."""
    contexts, faults = [], []

    def open_page(url=server.url, **options):
        contexts.append(browser.new_context(permissions=["clipboard-read"], **options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        page.on("request", lambda request: url in request.url or faults.append(request))
        page.goto(url)
        expect(page.get_by_role("button", name="ß")).to_be_visible()
        expect(page.get_by_label("Text to translate")).to_be_focused()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


def test_typing_special_letters_copying_and_swapping(visit):
    page = visit()
    source, target = page.get_by_label("Text to translate"), page.locator("#target")
    page.keyboard.type("Guten Tag.\nDie Strae ist lang.")
    for _ in "e ist lang.":
        page.keyboard.press("ArrowLeft")
    page.get_by_role("button", name="ß").click()
    expect(target).to_have_js_property("textContent", "Dobry dźeń.\nDróha je dołha.")
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "Dobry dźeń.\nDróha je dołha."

    page.get_by_role("button", name="Swap").click()
    expect(source).to_have_value("Dobry dźeń.\nDróha je dołha.")
    expect(target).to_have_js_property("textContent", "Guten Tag.\nDie Straße ist lang.")
    page.get_by_role("button", name="Clear").click()
    page.get_by_role("button", name="Capital").click()
    page.get_by_role("button", name="Ł").click()
    page.get_by_role("button", name="ó").click()
    expect(source).to_have_value("Łó")
    page.reload()
    expect(page.get_by_label("Translate from")).to_have_value("hsb")


def test_flags_matches_and_a_correction_by_keyboard(visit, corrections):
    page = visit()
    page.keyboard.insert_text("Guten Tag. Das Haus 47 steht am See.")
    expect(page.get_by_role("button", name="1 sentence to check")).to_be_visible()
    # Past the buttons for clearing, letters and files, and on to the second sentence.
    for key in ["Tab"] * 4 + ["ArrowRight", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#doubts")).to_contain_text("lacks a number")
    expect(page.locator("#alternatives .figure").first).to_contain_text("%")
    expect(page.get_by_role("button", name="Send correction")).to_be_disabled()
    page.locator("#matches button").press("Enter")
    expect(page.locator("#target")).to_have_text("Dobry dźeń. Dom steji při jězorje.")

    page.get_by_label("Know a better one?").fill("Dom 47 steji při jězorje.")
    for key in "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#sent")).to_contain_text("Thank you")
    saved = json.loads(corrections.read_bytes().splitlines()[-1])["translation"]
    assert saved == {"de": "Das Haus 47 steht am See.", "hsb": "Dom 47 steji při jězorje."}
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Dom 47 steji")).to_be_focused()


def test_markup_stays_text_on_a_phone(visit):
    page = visit(**PHONE)
    markup = "<img src=x onerror=alert(1)>"
    page.get_by_label("Text to translate").fill(f"Das ist gefährlich. {markup}\n{'1' * 200}")
    page.locator("#target span").first.tap()
    expect(page.locator("#target")).to_contain_text(f"To je {markup} strašne.")
    expect(page.locator("#alternatives")).to_contain_text(markup)
    upload = {"name": f"{markup}.pdf", "mimeType": "application/pdf", "buffer": b"%PDF"}
    page.locator("#file").set_input_files(upload)
    expect(page.locator("#files .problem")).to_contain_text(markup)
    expect(page.locator("main img")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_a_file_a_pivot_and_a_lost_connection(visit):
    page = visit()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Translate a file").click()
    chooser.value.set_files({"name": "Gruß.txt", "mimeType": "text/plain", "buffer": b"Guten Tag."})
    with page.expect_download() as download:
        page.get_by_role("link", name="Download in Upper Sorbian").click()
    assert download.value.suggested_filename == "Gruß.hsb.txt"
    assert download.value.path().read_text(encoding="utf-8") == "Dobry dźeń."

    page.context.set_offline(True)
    page.get_by_label("Text to translate").fill("Guten Tag.")
    expect(page.get_by_role("alert")).to_contain_text("can’t be reached")
    page.context.set_offline(False)
    expect(page.locator("#target")).to_have_text("Dobry dźeń.")

    page.get_by_label("Translate into").select_option("se")
    expect(page.get_by_text("Translated through Upper Sorbian")).to_be_visible()
    expect(page.get_by_role("button", name="Swap")).to_be_disabled()


def test_the_page_takes_a_key(visit, strict):
    page = visit(strict.url)
    page.get_by_label("Text to translate").fill("Guten Tag.")
    expect(page.get_by_role("alert")).to_contain_text("needs an API key")
    page.get_by_label("API key").fill("sesame")
    page.keyboard.press("Enter")
    expect(page.locator("#target")).to_have_text("Dobry dźeń.")
