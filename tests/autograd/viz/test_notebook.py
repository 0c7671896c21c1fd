"""What a notebook's outputs become: in nbconvert's exports, in marimo and without processes."""

import base64
import errno
import io
import socket
import subprocess
import sys
import time

import nbconvert
import nbformat
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

import nn
from autograd import draw, steps
from autograd.viz import notebook
from tests.autograd.viz.graphs import square


def executed(*results):
    cells = [nbformat.v4.new_code_cell("result") for _ in results]
    for cell, result in zip(cells, results):
        data, metadata = result._repr_mimebundle_()
        cell.outputs = [nbformat.v4.new_output("display_data", data, metadata=metadata)]
    return nbformat.v4.new_notebook(cells=cells)


@pytest.fixture
def course():
    return executed(draw(square()), steps(square()), nn.History([1.0, 0.5, 0.3]))


def ink(png):
    """The share of an image's pixels that are dark, as those of text are."""
    pixels = imread(io.BytesIO(png))
    return ((pixels[..., :3].max(axis=2) < 0.5) & (pixels[..., 3] > 0.5)).mean()


@pytest.mark.parametrize("sanitize", [True, False])
def test_an_html_export_has_an_image_for_each_output_and_no_source(course, sanitize):
    html, _ = nbconvert.HTMLExporter(sanitize_html=sanitize).from_notebook_node(course)
    assert html.count('src="data:image/png;base64,') == 3
    assert "&lt;" not in html[html.index("<body") :]


def test_a_latex_export_includes_each_picture_with_no_converter(course, monkeypatch):
    monkeypatch.setenv("PATH", "")
    latex, resources = nbconvert.LatexExporter().from_notebook_node(course)
    assert len(resources["outputs"]) == 3
    for name, png in resources["outputs"].items():
        assert f"{{{name}}}" in latex
        assert 0.0002 < ink(png) < 0.2


def test_a_huge_picture_has_a_still_of_bounded_size():
    svg = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 40000 20000"/>'
    data, metadata = notebook.image(svg, "large").bundle()
    header = base64.b64decode(data["image/png"])[16:24]
    assert (int.from_bytes(header[:4]), int.from_bytes(header[4:])) == (4000, 2000)
    assert metadata["image/png"]["width"] == 40_000


def test_an_editor_that_takes_no_script_has_a_still_and_can_ask_for_the_player(course, browser):
    for cell in course.cells:
        assert set(cell.outputs[0].data) == {"text/plain", "text/javascript", "image/png"}
    page = browser.new_page()
    page.set_content(steps(square()).html())
    expect(page.locator("iframe").content_frame.locator(".box")).to_have_count(2)


def test_without_child_processes_it_says_so_and_steps_gives_its_table(monkeypatch):
    def refuse(*args, **kwargs):
        raise OSError(errno.ENOTSUP, "emscripten does not support processes.")

    monkeypatch.setattr(subprocess, "Popen", refuse)
    with pytest.raises(RuntimeError, match="child process, which this Python cannot start"):
        draw(square()).pipe()
    for result in draw(square()), draw(nn.Neuron(2)), steps(square()):
        data, _ = result._repr_mimebundle_()
        assert list(data) == ["text/plain"] and "child process" in data["text/plain"]
    assert str(steps(square())) in data["text/plain"]
    assert "contribution" in steps(square())._mime_()[1]


MARIMO = """
import marimo
app = marimo.App()

@app.cell
def _():
    import nn
    from autograd import Value, draw, steps
    x = Value(3.0, label="x")
    steps((x * x).named("y"))
    return draw, nn, x

@app.cell
def _(draw, x):
    draw(x * x)

@app.cell
def _(nn):
    nn.History([1.0, 0.5, 0.3])
"""


@pytest.fixture
def marimo_address(renderer, tmp_path, monkeypatch):
    (tmp_path / "app.py").write_text(MARIMO)
    for folder in "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(folder, str(tmp_path))
    monkeypatch.setenv("MARIMO_SERVER_SKIP_UPDATE_CHECK", "1")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [sys.executable, "-m", "marimo", "run", "app.py", "--headless", f"--port={port}"]
    with (tmp_path / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=tmp_path, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 60
        while f":{port}" not in (said := (tmp_path / "log").read_text("utf-8")):
            assert process.poll() is None and time.monotonic() < deadline, said
            time.sleep(0.1)
        time.sleep(0.5)  # it prints its address just before it listens
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()


def test_marimo_shows_the_player_without_its_still_and_each_picture(browser, marimo_address):
    page = browser.new_page()
    page.goto(marimo_address)
    expect(page.locator(".output img:visible")).to_have_count(2, timeout=60_000)
    expect(page.locator(".output iframe").content_frame.locator(".box")).to_have_count(2)
    assert "contribution" not in page.inner_text("body")
