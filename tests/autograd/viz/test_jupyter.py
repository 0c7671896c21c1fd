"""The pictures in a real JupyterLab: freshly run, reopened with and without trust, exported."""

import json
import os
import re
import secrets
import subprocess
import sys
import time
from urllib.parse import urlsplit

import nbformat
import pytest
from playwright.sync_api import expect

from tests.helpers import close

CELLS = [
    "from autograd import Value, draw, explain, steps\n"
    "x = Value(3.0, label='x')\n"
    "y = (x * x).named('y')\n"
    "steps(y)",
    "w = Value(0.5, label='</iframe>\\'\"&amp;')\nsteps(w.sigmoid().named('out'))",
    "y.backward()\ndraw(y)",
    r"a = Value(2.0, label=r'w_{1}^\nabla$%<b>')" "\nexplain((a * a).named('E_1'), a)",
    "for i in range(17):\n    x = (x.sin() + a).named(f'h{i}')\ndraw(x, 'label')",
    "import nn\nnn.History([1.0, 0.5, 0.3])",
]
PATIENCE = 60_000


@pytest.fixture(scope="module")
def server(browser, renderer, tmp_path_factory):
    """Start JupyterLab on loopback, with settings and signatures of its own."""
    home = tmp_path_factory.mktemp("jupyter")
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        f"--IdentityProvider.token={secrets.token_hex()}",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.extension_manager=readonly",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    environment = os.environ | {name: str(home / name) for name in folders}
    with (home / "log").open("w") as log:
        command = [sys.executable, "-m", "jupyterlab", *options]
        process = subprocess.Popen(command, cwd=home, env=environment, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + PATIENCE / 1000
        while "is running at" not in (home / "log").read_text():
            assert process.poll() is None and time.monotonic() < deadline, (
                home / "log"
            ).read_text()
            time.sleep(0.1)
        (info,) = (home / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json")
        yield home, json.loads(info.read_text())
    finally:
        process.terminate()
        process.wait()


def open_notebook(browser, server, notebook, name):
    home, info = server
    nbformat.write(notebook, home / name)
    # Playwright would otherwise force its own colour scheme on every frame.
    page = browser.new_page(viewport={"width": 1366, "height": 3400}, color_scheme="null")
    page.set_default_timeout(PATIENCE)
    page.hosts, page.problems = set(), []
    page.on("request", lambda request: page.hosts.add(urlsplit(request.url).hostname))
    page.on("console", lambda message: note_problem(page, message))
    page.goto(f"{info['url']}lab/workspaces/{name[:-6]}/tree/{name}?token={info['token']}")
    page.wait_for_selector(".jp-Notebook .jp-Cell")
    page.wait_for_selector("#jupyterlab-splash", state="detached")
    return page


def note_problem(page, message):
    if message.type == "error" and message.location["url"] == "about:srcdoc":
        page.problems.append(message.text)


def command(page, name, **arguments):
    script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }"
    page.evaluate(script, [name, arguments])


@pytest.fixture(scope="module")
def fresh(browser, server):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cells = list(map(nbformat.v4.new_code_cell, CELLS))
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
    page = open_notebook(browser, server, notebook, "fresh.ipynb")
    page.wait_for_function(
        "jupyterapp.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
    )
    command(page, "notebook:run-all-cells")
    page.wait_for_selector("mjx-container")
    page.wait_for_selector("img[alt^=History]")
    command(page, "docmanager:save")
    return page


@pytest.fixture(scope="module")
def untrusted(browser, server, fresh):
    notebook = nbformat.read(server[0] / "fresh.ipynb", 4)
    notebook.metadata["title"] = "Any change voids the signature"
    return open_notebook(browser, server, notebook, "untrusted.ipynb")


def players(page):
    frames = page.locator(".jp-OutputArea iframe")
    return [frames.nth(i).content_frame for i in range(frames.count())]


def test_two_players_step_apart_and_keep_their_keys_from_jupyter(fresh):
    first, second = players(fresh)
    for player in (first, second):
        assert player.locator(".box").first.bounding_box()["width"] > 50
    first.locator("#phase-1").click()
    fresh.keyboard.press("ArrowRight")
    fresh.keyboard.press("ArrowRight")
    fresh.keyboard.press("b")  # in Jupyter, this would add a cell
    expect(first.locator("#remark")).to_have_text(
        "Contribution 2 of 2: ∂y/∂x = 3 + 3 = 6 is final."
    )
    expect(second.locator("#heading")).to_have_text("Forward pass")
    expect(second.locator(".title").first).to_have_text("</iframe>'\"&amp;")
    expect(fresh.locator(".jp-Notebook .jp-Cell")).to_have_count(len(CELLS))


def test_escape_and_shift_enter_give_the_keys_back_to_jupyter(fresh):
    second, cells = players(fresh)[1], fresh.locator(".jp-Notebook .jp-Cell")
    active = re.compile("jp-mod-active")
    second.locator("#heading").click()
    fresh.keyboard.press("Escape")
    expect(cells.nth(1)).to_be_focused()
    fresh.keyboard.press("ArrowUp")
    expect(cells.nth(0)).to_have_class(active)
    second.locator("#next").click()
    fresh.keyboard.press("Shift+Enter")
    expect(cells.nth(2)).to_have_class(active)
    expect(cells.nth(1).locator(".jp-InputPrompt")).to_have_text(f"[{len(CELLS) + 1}]:")
    expect(second.locator("#heading")).to_have_text("Forward pass")


def test_a_fresh_notebook_has_no_warning_no_duplicate_and_no_outside_request(fresh):
    expect(fresh.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
    expect(fresh.locator(".jp-OutputArea img:visible")).to_have_count(3)  # none from steps
    assert fresh.problems == []
    assert fresh.hosts - {None} == {"127.0.0.1"}


def test_paths_are_typeset_with_their_labels_as_text(fresh):
    expect(fresh.locator("mjx-container mjx-mfrac").first).to_be_visible()
    expect(fresh.locator("mjx-merror")).to_have_count(0)
    expect(fresh.locator("mjx-container mjx-msub, mjx-container mjx-msup")).to_have_count(0)


def test_the_player_follows_jupyters_theme(fresh):
    body = players(fresh)[0].locator("body")
    for theme, colour in [("Dark", "rgb(17, 17, 17)"), ("Light", "rgb(255, 255, 255)")]:
        command(fresh, "apputils:change-theme", theme=f"JupyterLab {theme}")
        expect(body).to_have_css("background-color", colour, timeout=PATIENCE)


def test_a_wide_picture_scrolls_rather_than_shrink_its_numbers(fresh):
    picture = fresh.locator("img[alt*='graph of 36 values']")
    shown, natural = picture.evaluate("img => [img.width, img.naturalWidth]")
    assert shown > 1366 and 12 * 4 / 3 * shown / natural >= 11.9  # 12 pt, in pixels
    assert picture.evaluate("img => (img.parentNode.scrollLeft = 300, img.parentNode.scrollLeft)")


def scales_of_stills(page):
    pictures = page.locator(".jp-OutputArea img:visible")
    expect(pictures).to_have_count(5)
    expect(page.locator(".jp-OutputArea :is(iframe, pre)")).to_have_count(0)
    widths = "img => img.decode().then(() => img.width / img.naturalWidth)"
    return [picture.evaluate(widths) for picture in pictures.all()]


def test_an_untrusted_notebook_shows_each_still_picture(untrusted):
    assert scales_of_stills(untrusted) == close([0.75] * 5, rel=0.02)  # the wide one scrolls


def test_the_html_export_shows_each_still_picture(browser, server, fresh):
    url, token = server[1]["url"], server[1]["token"]
    exported = fresh.request.get(
        f"{url}nbconvert/html/fresh.ipynb?sanitize_html=true&token={token}"
    )
    page = browser.new_page()
    page.route("**/*", lambda route: route.abort())  # the page would fetch MathJax
    page.set_content(exported.text())
    assert min(scales_of_stills(page)) > 0


def test_a_trusted_notebook_reopens_with_its_players(fresh):
    fresh.reload()
    expect(fresh.locator(".jp-OutputArea iframe")).to_have_count(2, timeout=PATIENCE)
    expect(players(fresh)[0].locator(".box")).to_have_count(2)
