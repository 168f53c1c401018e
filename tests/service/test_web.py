"""The web pages in headless Chromium, against a real server on loopback."""

import json
import os
import re
import socket
import subprocess
import threading
from pathlib import Path

import httpx
import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from designer import Design
from service.api.app import create_app
from service.jobs.messages import Progress
from service.jobs.queue import JobQueue
from service.models.archives import pack
from service.settings import Settings

TOKEN = "a-token-for-the-tests"
MARKUP = '<img src=x onerror="alert(1)"><b>bold'
PATIENCE_SECONDS = 300  # A first ask may compile kernels.
PHONE = {"width": 360, "height": 740}
DATASETS = Path(__file__).parents[2] / "datasets"
QUIET_BROWSER = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
]
DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
SET_HIDDEN = """(value) => {
  Object.defineProperty(document, "hidden", { value, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""
# The pages pause for seconds between two looks. Here that takes a tenth of the time.
HURRY = "const wait = setTimeout; window.setTimeout = (action, delay) => wait(action, delay / 10);"

expect.set_options(timeout=1000 * PATIENCE_SECONDS)


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """It has no job workers: the tests play that part."""
    return create_app(Settings(tmp_path_factory.mktemp("data"), token=TOKEN))


@pytest.fixture(scope="module")
def origin(app):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield address
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="module")
def api(origin):
    hooks = {"response": [httpx.Response.raise_for_status]}
    options = {"auth": ("", TOKEN), "timeout": PATIENCE_SECONDS, "trust_env": False, "event_hooks": hooks}
    with httpx.Client(base_url=f"{origin}/v1", **options) as client:
        yield client


@pytest.fixture(scope="module")
def browser(chromium, origin):
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER) as browser,
    ):
        context = browser.new_context(
            base_url=origin,
            http_credentials={"username": "anyone", "password": TOKEN},
            permissions=["clipboard-read", "clipboard-write"],
        )
        context.set_default_timeout(1000 * PATIENCE_SECONDS)
        context.add_init_script(f"{{ {HURRY} }}")
        yield context


@pytest.fixture
def page(browser, origin):
    """Fails the test if a request leaves the origin, or the console has more than `page.refusals`."""
    page, addresses, messages = browser.new_page(), [], []
    page.refusals = []
    page.on("request", lambda request: addresses.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(str(error)))
    yield page
    page.close()
    assert all(address.startswith(f"{origin}/") for address in addresses)
    assert [
        re.sub(r"Failed to load resource.* (\d{3}) .*", r"\1", text) for text in messages
    ] == page.refusals


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def card(page, title):
    return page.locator(".cards div", has=page.get_by_text(title, exact=True)).locator("dd")


def alert(page):
    return page.locator("[role=alert]:visible")


def last_part(page):
    return page.url.rpartition("/")[2]


def new_study(api, **fields):
    return (
        "/studies/"
        + api.post("/studies", json={"bounds": [[-5, 5]] * 2, "budget": 200} | fields).json()["id"]
    )


def tell(api, study, *values):
    for value in values:
        (trial,) = api.post(f"{study}/ask").json()["trials"]
        api.post(f"{study}/tell", json={"results": [{"id": trial["id"], "value": value}]})


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name, exact=True).first.click()
    return download.value.path().read_bytes()


def test_the_example_leads_to_a_design_and_a_study_that_is_run_by_hand(page):
    page.goto("/")
    press(page, "Try an example")
    design = Design.from_json(downloaded(page, "Download"))
    expect(page.locator(".tree li")).to_have_count(len(design.workflow.branches))
    drawn = page.locator(".tree a").evaluate_all("links => links.map(link => link.lastChild.data)")
    assert drawn == [name for name in design.workflow.names if name != "end"]
    expect(page.locator(".notes li")).to_have_text(list(design.notes))
    expect(page.get_by_text(f"All {len(design.features)} features")).to_be_visible()

    press(page, "Start the study")
    press(page, "Show the next point")
    expect(page.get_by_label("Value", exact=True)).to_be_focused()
    page.keyboard.type("-1,5\n")
    expect(alert(page)).to_contain_text('"-1,5" is not a number')
    page.get_by_label("Value", exact=True).fill("-1.5")
    page.keyboard.press("Enter")
    expect(card(page, "Lowest value")).to_have_text("-1.5")
    press(page, "It failed")
    expect(card(page, "Failed")).to_have_text("1")
    trials = json.loads(downloaded(page, "Export JSON"))["trials"]
    assert [(trial["status"], trial["value"]) for trial in trials[:2]] == [("ok", -1.5), ("failed", None)]


def test_a_dropped_table_is_read_with_the_options_and_a_refusal_is_explained(page, api):
    page.goto("/")
    page.get_by_label("Budget").fill("321")
    page.evaluate(DROP, ["runs.csv", (DATASETS / "reactor_runs.csv").read_text()])
    page.get_by_label("Objective column").fill(MARKUP)
    press(page, "Design")
    expect(alert(page)).to_contain_text(MARKUP)
    page.refusals = ["422"]

    page.get_by_label("Objective column").fill("cost")
    page.get_by_label("Goal").select_option("Maximise")
    page.get_by_text("Bounds and more options").click()
    page.get_by_label("Bounds").fill("temperature=300:420\n\nrate=0:1\n")
    press(page, "Design")
    expect(card(page, "Maximises")).to_have_text("cost")
    design = api.get(f"/designs/{last_part(page)}").json()
    assert (design["name"], design["budget"], design["bounds"][:2]) == ("runs.csv", 321, [[300, 420], [0, 1]])

    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete runs.csv")
    page.wait_for_url("/")
    assert design["id"] not in api.get("/designs").text


@pytest.mark.usefixtures("curl_and_jq")
def test_the_copied_commands_tell_only_what_the_users_program_prints(page, api, tmp_path):
    study = new_study(api, budget=3)
    page.goto(study)
    page.get_by_text("With a program").click()
    press(page, "Copy")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    script = page.evaluate("navigator.clipboard.readText()")
    # The first round has no program, and must leave its trial to the second.
    program = "printf '#!/bin/sh\\njq .[0]' > evaluate; chmod +x evaluate"
    rounds = f"{script}\n{program}\n{script}"
    environment = {"PATH": os.environ["PATH"], "EVODESIGNER_TOKEN": TOKEN}
    subprocess.run(
        ["bash", "-c", rounds], cwd=tmp_path, env=environment, check=True, timeout=PATIENCE_SECONDS
    )
    trials = api.get(f"{study}/trials").json()["items"]
    assert [trial["value"] for trial in trials] == [trial["x"][0] for trial in trials]
    expect(page.locator("header .badge")).to_have_text("finished")


def test_a_study_is_followed_only_while_it_is_in_view(page, api):
    study = new_study(api)
    page.goto(study)
    expect(card(page, "Results")).to_have_text("0 of 200")
    tell(api, study, 9, 4, 7)
    expect(card(page, "Results")).to_have_text("3 of 200")
    expect(page.get_by_role("img", name="Distance from the present best")).to_be_visible()
    page.get_by_role("region", name="Trials").focus()

    page.evaluate(SET_HIDDEN, True)
    looks = []
    page.on("request", lambda request: looks.append(request.url.endswith(study)))
    page.wait_for_timeout(1500)
    assert sum(looks) <= 1  # One may have been under way.
    tell(api, study, 2)
    page.evaluate(SET_HIDDEN, False)
    expect(page.get_by_role("region", name="Trials").locator("tbody tr")).to_have_count(4)
    expect(page.get_by_role("region", name="Trials")).to_be_focused()


def test_a_lost_connection_is_shown_until_it_is_back(page):
    page.goto("/studies")
    page.evaluate("() => { window.realFetch = fetch; fetch = () => Promise.reject(new TypeError()) }")
    expect(alert(page)).to_contain_text("does not answer")
    page.evaluate("() => { fetch = realFetch }")
    expect(alert(page)).to_have_count(0)


@pytest.mark.parametrize(("objectives", "mark"), [(2, "circle"), (5, "polyline")])
def test_several_objectives_show_their_front(page, api, objectives, mark):
    study = new_study(api, n_objectives=objectives)
    page.goto(study)
    expect(page.get_by_text("The front appears")).to_be_visible()
    tell(
        api,
        study,
        *([first, second, 0, 0, 0][:objectives] for first, second in [(1, 3), (2, 2), (3, 1), (4, 4)]),
    )
    expect(card(page, "Results")).to_have_text("4 of 200")
    expect(page.locator(f".front {mark}")).to_have_count(3)
    first_column = page.get_by_role("region", name="Points of the front").locator("td:first-child")
    expect(first_column).to_have_text(["1", "2", "3"])


def test_markup_in_names_and_choices_stays_text(page, api):
    study = new_study(api, name=MARKUP, bounds=None, space={MARKUP: {"choices": [MARKUP, "b"]}, "x": [0, 1]})
    tell(api, study, 1)
    page.goto("/studies")
    page.get_by_role("link", name=MARKUP).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(page.get_by_role("columnheader", name=MARKUP)).to_be_visible()
    expect(page.get_by_role("cell", name=f"{MARKUP}, b")).to_be_visible()
    assert page.locator("main img").count() == 0


def test_a_list_has_pages_that_can_be_bookmarked(page, api):
    study = new_study(api)
    tell(api, study, *range(17))
    page.goto(study)
    press(page, "Older")
    ids = page.get_by_role("region", name="Trials").locator("td:first-child")
    expect(ids).to_have_text(["1", "0"])
    page.reload()
    expect(ids).to_have_text(["1", "0"])


def test_the_catalogue_is_filtered_and_leads_to_a_modules_successors(page, api):
    page.goto("/catalogue?type=mutation&target=designer")
    page.get_by_label("Search").fill("rand_1+best_1")
    found = api.get("/modules", params={"type": "mutation", "search": "rand_1+best_1"}).json()["items"]
    expect(page.locator(".tiles a span")).to_have_text([module["name"] for module in found])
    page.reload()
    page.get_by_text("rand_1+best_1", exact=True).click()
    module = api.get("/modules/rand_1+best_1").json()
    expect(page.locator("section", has_text="May be followed by").locator("a span")).to_have_text(
        module["successors"]
    )
    expect(page.locator("tbody code")).to_have_text([parameter["name"] for parameter in module["parameters"]])
    expect(page.get_by_text(module["source"])).to_be_visible()


def test_a_workflow_is_written_by_clicks_or_as_text(page):
    names = ["uniform", "size_50", "rand_1", "binomial", "clip", "one_to_one", "end"]
    page.goto("/workflow")
    for name in names:
        page.locator(".tiles").get_by_text(name, exact=True).and_(page.locator("span")).click()
    expect(page.get_by_role("status")).to_have_text("valid")
    assert json.loads(page.get_by_role("region", name="as JSON").text_content())["modules"] == names
    page.go_back()
    expect(page.get_by_role("status")).to_have_text("unfinished")

    page.get_by_text("Edit as text").click()
    page.get_by_role("textbox").fill("uniform binomial")
    press(page, "Validate")
    expect(alert(page)).to_contain_text("'binomial' (de_crossover) cannot stand at position 1")
    page.refusals = ["422"]
    names[2] = {"name": "rand_1", "parameters": {"F": 0.7}}
    page.get_by_role("textbox").fill(json.dumps(names))
    press(page, "Validate")
    page.wait_for_url(re.compile("m=end"))
    page.reload()
    expect(page.locator(".tree")).to_contain_text("rand_1(F=0.7)")


def test_a_job_is_submitted_stopped_followed_and_its_model_promoted(page, api, app):
    page.goto("/training")
    page.get_by_label("Problems").first.select_option("uav")
    page.get_by_label("Name").fill("paths")
    page.get_by_text("Change the recipe").click()
    page.get_by_label("Recipe").fill('{"iterations": 4, "validate_every": 2}')
    press(page, "Start training")
    for verb, status in (("Cancel", "cancelled"), ("Resume", "queued")):
        press(page, f"{verb} paths")
        expect(page.locator("header .badge")).to_have_text(status)

    queue = JobQueue(app.state.engine)
    job = queue.claim(["designer"])
    assert (job.family, job.start_from, job.recipe["iterations"]) == ("uav", "shipped-designer", 4)
    rows = {
        n: {"iteration": n, "mean_return": n / 2, "agent1_entropy": 1 / n, "loss": None} for n in range(1, 5)
    }
    rows[2]["validation_score"], rows[4]["validation_score"] = 1.0, 2.5
    queue.renew(job, Progress(rows, 2.5, 1.5, None))
    expect(card(page, "The shipped default's")).to_have_text("1.5")
    validation = page.get_by_role("img", name="Validation score")
    assert validation.locator(".points").get_attribute("d").count("M") == 2
    assert validation.locator(".baseline").count() == 1
    expect(page.locator(".small figcaption")).to_have_text(["Agent1 entropy"])

    queue.finish(job, archive := pack({"model.json": b"{}"}))
    assert downloaded(page, "Download") == archive
    page.get_by_role("link", name="Models").click()
    press(page, "Promote paths, version 1")
    expect(page.get_by_role("row", name="paths").locator(".badge")).to_have_text("default")
    assert api.get("/models").json()["items"][0]["default"]
    press(page, "Demote paths, version 1")
    expect(page.get_by_role("row", name="shipped-designer").locator(".badge")).to_have_text("default")


def test_the_api_page_has_every_operation_and_its_links_lead_somewhere(page, app):
    page.goto("/docs#create_study")
    expect(page.locator("#create_study").get_by_role("cell", name="n_objectives")).to_be_visible()
    ids = set(page.locator("details").evaluate_all("all => all.map(each => each.id)"))
    paths = app.openapi()["paths"].values()
    assert {operation["operationId"] for methods in paths for operation in methods.values()} <= ids
    assert set(page.locator("details a").evaluate_all("all => all.map(each => each.hash.slice(1))")) <= ids
    assert not re.search(r"undefined|\[object", page.locator("main").text_content())


def test_an_unknown_id_is_explained(page):
    page.goto("/studies/gone")
    expect(page.get_by_role("heading", level=1)).to_have_text("Not found")
    expect(alert(page)).to_contain_text("gone")
    page.refusals = ["404"]


def test_pages_fit_a_phone_and_label_their_fields(page, api):
    study = new_study(api, name="long" * 50, bounds=[[0, 1]] * 20)
    tell(api, study, 1)
    page.set_viewport_size(PHONE)
    last_to_appear = {
        "/": "form",
        "/studies": "td",
        study: "figure",
        "/catalogue": ".tiles",
        "/workflow": ".tiles",
        "/training": "form",
        "/models": "td",
        "/docs#create_design": "td",
    }
    for path, selector in last_to_appear.items():
        page.goto(path)
        page.wait_for_selector(selector)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
        controls = page.locator("input, select, textarea")
        assert controls.evaluate_all("all => all.every(each => each.labels.length || each.ariaLabel)"), path
