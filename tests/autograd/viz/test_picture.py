import os
import sys
from pathlib import Path

import graphviz
import pytest

from autograd import draw
from autograd.viz import picture
from tests.autograd.viz.graphs import square

SIGNATURES = {"svg": b"<?xml", "png": b"\x89PNG", "pdf": b"%PDF"}


@pytest.fixture(autouse=True)
def _no_dot_program(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("format", SIGNATURES)
def test_it_renders_with_no_dot_program_and_no_warning(format, capfd):
    path = draw(square()).render(outfile=f"y.{format}", cleanup=True)
    assert Path(path).read_bytes().startswith(SIGNATURES[format])
    assert os.listdir() == [f"y.{format}"]
    assert capfd.readouterr() == ("", "")


def test_render_names_its_files_as_graphviz_does():
    drawn = draw(square())
    assert Path(drawn.render("y", directory="out", format="png")) == Path("out/y.png")
    assert Path("out/y").read_text("utf-8") == drawn.source


def test_what_a_user_adds_is_rendered():
    drawn = draw(square()).copy()
    drawn.node("remark", "see page 12")
    assert "see page 12" in drawn.pipe(encoding="utf-8")


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for dot is a script")
def test_an_installed_dot_is_preferred():
    Path("dot").write_text(f"#!{sys.executable}\nimport sys\nprint(*sys.argv[1:])")
    Path("dot").chmod(0o755)
    assert draw(square()).pipe("png") == b"-Kdot -Tpng\n"


def test_with_no_renderer_it_says_what_to_install(monkeypatch, tmp_path):
    Path("pygraphviz.py").write_text("raise ImportError('libglib-2.0.so.0: cannot open')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(RuntimeError, match=r"libglib.*apt install graphviz"):
        draw(square()).render(outfile="y.svg")
    assert not list(tmp_path.glob("y.*"))


def test_a_layout_that_takes_too_long_is_stopped(monkeypatch):
    monkeypatch.setattr(picture, "TIME_LIMIT", 1e-6)
    with pytest.raises(RuntimeError, match=r"did not finish .* level='layer'"):
        draw(square()).pipe()


def test_an_unknown_format_writes_nothing():
    with pytest.raises(ValueError, match="unknown format 'docx'"):
        draw(square()).render(outfile="y.docx")
    assert os.listdir() == []


def test_a_renderer_and_a_formatter_go_into_the_name_and_the_file():
    path = draw(square()).render("y", format="svg", renderer="cairo", formatter="cairo")
    assert path == "y.cairo.cairo.svg"
    assert "glyph" in Path(path).read_text("utf-8")  # cairo draws text as outlines
    assert draw(square()).pipe("png", "cairo").startswith(SIGNATURES["png"])
    with pytest.raises(graphviz.RequiredArgumentError):
        draw(square()).pipe(formatter="cairo")
    with pytest.raises(ValueError, match="unknown renderer 'crayon'"):
        draw(square()).pipe(renderer="crayon")


def test_the_source_and_the_result_may_each_go_in_a_new_folder():
    draw(square()).render("sources/y.gv", outfile="slides/y.svg")
    assert sorted(map(str, Path().glob("*/*"))) == [
        str(Path("slides/y.svg")),
        str(Path("sources/y.gv")),
    ]


def test_the_result_replaces_its_source_or_an_old_file_only_when_allowed():
    drawn = draw(square())
    with pytest.raises(ValueError, match="overwrite_source=True"):
        drawn.render("y.svg", outfile="y.svg")
    assert os.listdir() == []
    drawn.render("y.svg", outfile="y.svg", overwrite_source=True)
    with pytest.raises(graphviz.FileExistsError):
        drawn.render(outfile="y.svg", raise_if_result_exists=True)
    assert os.listdir() == ["y.svg"] and Path("y.svg").read_bytes().startswith(SIGNATURES["svg"])


def test_positions_can_be_kept_as_given():
    drawn = picture.Picture(engine="neato")
    drawn.node("a", pos="0,0")
    drawn.node("b", pos="720,0")
    lines = drawn.pipe("plain", neato_no_op=2, encoding="ascii").splitlines()
    a, b = (float(line.split()[2]) for line in lines if line.startswith("node"))
    assert b - a == 10  # inches
