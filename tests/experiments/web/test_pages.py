"""The three pages in Chromium."""

import csv
import io
import json
from contextlib import closing, nullcontext
from pathlib import Path
from unittest.mock import Mock
from urllib.parse import quote, urlsplit

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from builders import TINY, thing, two_rooms
from conftest import unavailable
from eqa.house.store import save_house
from eqa_agents.learning import imitation
from eqa_envs.demonstrations import load_demonstrations
from eqa_experiments.training import loop, presets
from training_rig import LocalCrew
from web_rig import CHROMIUM, PATIENCE_S, chromium, served

KEYS = {"F": "ArrowUp", "L": "ArrowLeft", "R": "ArrowRight"}
MARKUP = "<img src=x onerror=alert(1)>"

expect.set_options(timeout=1000 * PATIENCE_S)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        unavailable("there is no chromium on the PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """It fails the test at an error in a script, or at a request to anywhere but this machine."""
    page, faults, hosts = browser.new_page(), [], set()
    page.set_default_timeout(1000 * PATIENCE_S)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    yield page
    page.close()
    assert not faults and hosts <= {"127.0.0.1", None}


@pytest.fixture(scope="module")
def link(houses, tmp_path_factory):
    """The first house has a red wardrobe and a blue dresser. The link needs its token."""
    folder = tmp_path_factory.mktemp("served")
    furniture = thing("wardrobe", 7.6, 2, size=(0.6, 2, 1.5), id=MARKUP), thing("dresser", 7.5, 0.5, color="blue")
    save_house(two_rooms(*furniture, door=(0.2, 3.8)), folder).rename(folder / f"1 {MARKUP}.json")
    save_house(houses[0], folder).rename(folder / "2.json")
    (folder / "3.json").write_text("{")
    with served(houses=folder, names=("eqa.test",)) as printed:
        yield printed


def changed(page, deed, picture="#frame"):
    """Do something, and return the picture that it leads to."""
    before = page.get_attribute(picture, "src")
    deed()
    expect(page.locator(picture)).not_to_have_attribute("src", before)
    return page.get_attribute(picture, "src")


def test_exploring(page, link):
    page.goto(link)
    expect(page.locator("#frame")).to_have_js_property("naturalWidth", 640)
    assert page.locator("#house option").all_inner_texts() == [f"1 {MARKUP}", "2", "3"]
    first = page.get_attribute("#frame", "src")
    changed(page, lambda: page.keyboard.press("a"))
    assert changed(page, page.get_by_text("Right").click) == first
    views = [changed(page, page.get_by_text(name).click) for name in ("Depth", "Segmentation", "RGB")]
    assert len(set(views)) == 3 and views[-1] == first
    changed(page, lambda: page.keyboard.press("ArrowUp"), "#map")

    changed(page, lambda: page.select_option("#house", "2"), "#map")
    page.select_option("#house", "3")
    expect(page.locator("#status")).to_contain_text("3.json: not JSON")


def test_clicking_says_what_a_thing_is_in_a_window_of_any_size(page, link):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(link)
    frame = page.wait_for_selector("#frame[src]")
    red = np.asarray(Image.open(io.BytesIO(frame.screenshot())).convert("RGB"), int) @ [1, -1, -1] > 40
    y, x = np.median(np.argwhere(red), axis=0).tolist()
    frame.click(position={"x": x, "y": y})
    expect(page.locator("dd").first).to_have_text("red wardrobe")
    assert page.locator("dd").nth(1).inner_text() == "bedroom" and page.locator("dd").last.inner_text() == MARKUP
    frame.click(position={"x": 160, "y": 243})
    expect(page.locator("dd").first).to_have_text("floor")


def test_asking(page, link):
    page.goto(link)
    page.get_by_role("link", name="Ask").click()
    page.wait_for_selector("#examples button")
    page.fill("#question", f"who painted {MARKUP}")
    page.keyboard.press("Enter")
    expect(page.locator("#declined")).to_contain_text("Declined: ")
    assert page.locator("img").count() == 2

    page.fill("#question", "What color is the dresser?")
    page.keyboard.press("Enter")
    expect(page.locator("#ranking label")).to_have_count(5)
    page.click("#pause")
    assert page.inner_text("#verdict") == "If it stopped now" and page.locator("dd").last.inner_text() == "blue"

    page.select_option("#agent", "expert (uses the map and the answer)")
    page.click("#fast")
    changed(page, page.get_by_role("button", name="Ask").click, "#map")
    expect(page.locator("#verdict")).to_have_text("Answer: blue (right)")
    expect(page.locator("#step")).to_contain_text("stop")


def test_from_recorded_walks_to_a_report_and_a_training_step(page, eqa, dataset, monkeypatch):
    participant, heard = f"=1+1,{MARKUP}", []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda text: heard.append(json.loads(text))))
    with served(collect=dataset.folder, questions=2, types=("color",)) as link:
        page.goto(link.replace("participant=ID", f"PROLIFIC_PID={quote(participant)}"))
        page.click("#begin")
        for turn in (1, 2):
            expect(page.locator("#turn")).to_have_text(str(turn))
            (attempt,) = Path("demonstrations/unfinished").iterdir()
            asked = dataset.summaries[json.loads(attempt.read_text())["number"]]
            assert page.text_content("#question") == asked.question
            for letter in asked.walk:
                page.keyboard.press(KEYS[letter])
            expect(page.locator("#steps")).to_have_text(f"Steps left: {1000 - len(asked.walk)}.")
            page.select_option("#answer", asked.answer)
            page.get_by_text("Submit").click()
        code = page.wait_for_selector("#code").inner_text()
    assert {name for reply in heard for name in reply} == {
        *("type", "turn", "question", "choices", "steps_left", "blocked", "frame", "saved", "code")
    }
    assert len({tuple(reply["choices"]) for reply in heard if "choices" in reply}) == 1
    with Path("demonstrations/participants.csv").open(encoding="utf-8", newline="") as table:
        assert list(csv.reader(table))[1:] == [[f"'{participant}", "2", "2", code]]
    walks = load_demonstrations(Path("demonstrations"), dataset).walks
    assert [walk.moves for walk in walks] == [dataset.summaries[walk.number].walk + "S" for walk in walks]

    found = eqa("eval", "demonstrations", dataset.folder, "--out", "e", "--videos", 0)["anywhere"]
    assert (found["episodes"], found["accuracy"], found["spl"]) == (1, 1, 1)
    page.goto(Path("e/report.html").resolve().as_uri())
    row = page.get_by_role("row", name="demonstrations (walked by a script)")
    assert row.get_by_role("cell").first.inner_text() == "1.00"
    assert page.get_by_role("row", name="blind").count() == 1

    monkeypatch.setitem(presets.PRESETS, "demo", TINY)
    monkeypatch.setattr(loop, "_hire", lambda dataset, *_: nullcontext(LocalCrew(dataset)))
    monkeypatch.setattr(imitation, "with_demonstrated", spy := Mock(wraps=imitation.with_demonstrated))
    options = "--stages", "imitation", "--workers", 1, "--demonstrations", "demonstrations"
    assert eqa("train", dataset.folder, "--out", "run", *options)["stages"]["imitation"]["steps"] > 0
    imitated = {tuple(walk) for call in spy.call_args_list for walk in call.args[2]}
    assert imitated == {tuple(walk.actions) for walk in walks if dataset.summaries[walk.number].split == "train"}


def test_a_reload_or_a_restart_resumes_the_episode(page, eqa, dataset):
    with served(collect=dataset.folder) as link:
        page.goto(link.split("?")[0])
        expect(page.locator("#nameless")).to_be_visible()
        page.goto(link)
        page.click("#begin")
        page.wait_for_selector("#frame[src]")
        for key in "awdd":
            page.keyboard.press(key)
        expect(page.locator("#steps")).to_have_text("Steps left: 996.")
        frame = page.get_attribute("#frame", "src")
        page.reload()
        expect(page.locator("#frame")).to_have_attribute("src", frame)
        turned = changed(page, lambda: page.keyboard.press("a"))
    expect(page.locator("#status")).to_contain_text("Not connected")
    with served(collect=dataset.folder, port=urlsplit(link).port):
        expect(page.locator("#status")).to_be_empty()
        assert page.get_attribute("#frame", "src") == turned
        assert changed(page, lambda: page.keyboard.press("d")) == frame


def test_only_real_keys_in_an_undriven_browser_count_as_a_persons(browser, eqa, dataset):
    def scripted():
        return json.loads(next(Path("demonstrations/unfinished").iterdir()).read_text())["scripted"]

    with served(collect=dataset.folder) as link, closing(browser.new_page(user_agent="undriven")) as page:
        page.add_init_script("Object.defineProperty(navigator, 'webdriver', {value: false})")
        page.goto(link)
        page.click("#begin")
        page.wait_for_selector("#frame[src]")
        changed(page, lambda: page.keyboard.press("a"))
        assert not scripted()
        changed(page, lambda: page.dispatch_event("body", "keydown", {"code": "KeyA"}))
        assert scripted()
