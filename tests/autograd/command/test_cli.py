"""The command from the outside: its arguments, its files, its output and its exit status."""

import io
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pypdf import PdfReader

from autograd.command import main
from tests.helpers import close, reference

NETWORK = Path(__file__).with_name("network.txt")
PYTHON = [sys.executable, "-m", "autograd"]


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Run the command in an empty folder, and give its status, output and error output."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        return main(list(map(str, arguments))), *capsys.readouterr()

    return run


def test_prints_values_steps_and_gradients(run):
    status, out, err = run("h = w*x; y = h*h", "w=-3", "x=2")
    assert (status, err) == (0, "")
    assert [line.split() for line in out.splitlines()] == [
        line.split()
        for line in """Forward
        w = -3
        x = 2
        h = w * x = -6
        y = h * h = 36

        Backward
        step from to rule upstream × local = contribution total
        1 y h h 1 × -6 = -6 -6
        2 y h h 1 × -6 = -6 -12
        3 h w x -12 × 2 = -24 -24
        4 h x w -12 × -3 = 36 36

        Gradients
        ∂y/∂w = -24
        ∂y/∂x = 36
        ∂y/∂h = -12""".splitlines()
    ]


def test_reproduces_the_two_two_two_network(run):
    status, out, _ = run(NETWORK, "--explain", "w1")
    assert status == 0
    found = {name: float(x) for name, x in re.findall(r"(?m)^  ∂E/∂(\w+) = (\S+)$", out)}
    expected = reference("two_two_two")["gradients"]
    assert {name: found.get(name, 1.0) for name in expected} == close(expected, rel=1e-5)
    assert "∂E/∂w5 = 0.0821670" in out
    assert "= 0.000668396" in out and "= -0.000229828" in out


@pytest.mark.parametrize(
    "arguments",
    [
        ["y = w*x", "w = -3", "x = 2"],
        ["y = w*x", "w", "=", "-3", "x=", "2"],
        ["w=-30e-1,", "x", "=2", "y=w*x"],
        ["y", "=", "w", "*", "x", "-", "1", "w", "=", "-30e-1", "x=2"],
        ["w=3", "x=2", "-w*x"],
        ["A1=-3", "x=2", "=A1*x"],
        ["--", "-o*x", "o=3", "x=2"],
        ["y = w*x  # a comment", "w=-3", "x=2"],
    ],
)
def test_takes_arguments_however_the_shell_cuts_them(run, arguments):
    status, out, err = run(*arguments)
    assert (status, err) == (0, "")
    assert "∂y/∂x = -3\n" in out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("how", [["f.txt"], ["-f", "f.txt"], ["-"], ["-f", "-"], []])
def test_reads_a_file_or_standard_input_and_lets_arguments_override_it(run, how, encoding):
    content = "y = λ·x\r\nλ = 1\r\nx = 2\r\n".encode(encoding)
    Path("f.txt").write_bytes(content)
    assert "∂y/∂x = 5\n" in run(*how, "λ=5", stdin=content)[1]


def test_an_old_encoding_matters_only_outside_comments(run):
    assert run(stdin="# Größe\ny = x*x; x = 1".encode("cp1252"))[0] == 0
    status, _, err = run(stdin="x = 1\ny = x×x".encode("cp1252"))
    assert status == 2
    assert "standard input, line 2" in err and "UTF-8" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no formula"),
        (["x=1"], "no formula"),
        (["y = 1/2x", "x=1"], "y = 1/2x\n         ^"),
        (["y = 权重 + ?"], "y = 权重 + ?\n" + " " * 13 + "^"),
        (["y = x*x", "x=1", "x=2"], "already has a value"),
        (["y", "=", "2", "x", "x=1"], "stands alone"),
        (["-f", "absent.txt"], "absent.txt"),
        (["absent.txt"], "none was found"),
        (["y = x*x", "x=1", "--explain", "w"], "cannot explain w"),
        (["h = x*x; y = 2h*x", "x=1", "--update", "h", "--lr", "1"], "h is not an input"),
        (["y = x*x", "x=1", "--update", "x", "--lr", "-1"], "at least 0"),
        (["y = x*x", "x=1", "--forward", "w*"], "w* is not an input"),
        (["y = x*x", "x=1", "--slides", "y.html"], ".pdf"),
        (["y = x*x", "x=1", "--slides", "y.pdf", "-o", "./y.pdf"], "both"),
        (["y = x*x", "x=1", "-o", "graph.txt"], ".svg"),
        (["y = x*x", "x=1", "-o", "absent/graph.dot"], "graph.dot"),
    ],
)
def test_a_mistake_gives_status_2_a_message_and_nothing_else(run, arguments, message):
    status, out, err = run(*arguments)
    assert (status, out, os.listdir()) == (2, "", [])
    assert message in err


@pytest.mark.parametrize(
    "options", ["--explan x", "--update x", "--lr 1", "--update x --lr 1 --forward x"]
)
def test_refuses_options_that_are_unknown_or_do_not_fit_together(run, options):
    with pytest.raises(SystemExit, match="2"):
        run("y = x*x", "x=1", *options.split())


@pytest.mark.parametrize("weights", [["w*"], ["w1,w2,w3, w4,w5,w6,w7", "--update", "w8"]])
def test_updates_the_weights_of_the_two_two_two_network(run, weights):
    status, out, _ = run(NETWORK, "--lr", "0.5", "--update", *weights)
    assert status == 0
    assert all(number in out for number in ("0.358916", "0.149781", "0.291028"))


def test_steps_in_forward_mode(run):
    status, out, _ = run("h = 3x; y = h*h", "x=2", "--forward", "x")
    assert status == 0 and "Backward" not in out
    table = out.partition("Forward mode")[2].partition("Gradients")[0]
    assert re.findall(r"(?m)^ +\d .* (\S+)$", table) == ["3", "18", "36"]


def test_says_when_an_input_is_unused(run):
    assert "∂y/∂X = 0 (y does not depend on X)" in run("y = x*x", "x=1", "X=2")[1]


@pytest.mark.parametrize(
    ("text", "exists", "missing"),
    [
        ("y = x^n; x = -2; n = 2", "∂y/∂x = -4", "∂y/∂n has no value: .*negative base"),
        ("y = x^n; x = -2; n = 3", "∂y/∂x = 12", "∂y/∂n has no value: .*negative base"),
        ("y = x^(2n); x = -2; n = 1", "∂y/∂x = -4", "∂y/∂n has no value: .*negative base"),
        ("y = √x + 3w; x = 0; w = 1", "∂y/∂w = 3", r"∂y/∂x has no value: sqrt\(x = 0\)"),
        ("y = asin(x) + 3w; x = 1; w = 1", "∂y/∂w = 3", r"∂y/∂x has no value: asin\(x = 1\)"),
        ("y = 1e200*(1e200*x) + 3w; x = 0; w = 1", "∂y/∂w = 3", "∂y/∂x has no value: .*too large"),
    ],
)
def test_one_missing_slope_spoils_no_other(run, text, exists, missing):
    status, out, err = run(text)
    assert (status, err) == (0, "")
    assert f"{exists}\n" in out and re.search(missing, out)


def test_a_slope_that_does_not_exist_still_shows_the_steps_and_the_picture(run):
    status, out, err = run("y = sqrt(x)", "x=0", "-o", "graph.dot")
    assert status == 2
    assert "Backward" in out and "Gradients" not in out
    assert "sqrt(x = 0) has no finite slope" in err
    assert "sqrt" in Path("graph.dot").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "signs"),
    [
        ("g.svg", [b"<svg", "λ".encode(), b"14"]),
        ("g.PNG", [b"\x89PNG"]),
        ("g.pdf", [b"%PDF"]),
        ("g.dot", [b"digraph", "λ".encode(), b"14"]),
        ("g.html", [b"<script"]),
    ],
)
def test_writes_each_format(run, name, signs):
    assert run("y = λ*λ", "λ=7", "-o", name)[0] == 0
    assert os.listdir() == [name]
    assert all(sign in Path(name).read_bytes() for sign in signs)


def test_slides_have_a_page_for_each_step_and_the_picture_stays_one_page(run):
    run("y = w*x", "w=2", "x=3", "--slides", "plain.pdf", "-o", "picture.pdf")
    run("y = w*x", "w=2", "x=3", "--slides", "update.pdf", "--update", "w", "--lr", "0.125")
    picture, plain, update = (
        PdfReader(f"{name}.pdf").pages for name in ("picture", "plain", "update")
    )
    assert len(picture) == 1 and 3 < len(plain) < len(update)
    assert "4.875" in update[-1].extract_text()  # (2 − 3/8)·3


def test_can_draw_only_the_named_values(run):
    run("y = tanh(w*x + 1)", "w=1", "x=2", "-o", "all.dot")
    run("y = tanh(w*x + 1)", "w=1", "x=2", "-o", "named.dot", "--level", "label")
    assert [Path(name).read_bytes().count(b"->") for name in ("all.dot", "named.dot")] == [4, 2]


@pytest.mark.parametrize("name", ["g.dot", "g.html"])
def test_a_failed_write_keeps_the_old_file(run, monkeypatch, name):
    def full(_):
        raise OSError(28, "No space left on device")

    Path(name).write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    assert run("y = x*x", "x=1", "-o", name) == (
        2,
        "",
        f"stepgrad: {name}: No space left on device\n",
    )
    assert (os.listdir(), Path(name).read_text()) == ([name], "old")


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_spells_plainly_what_the_output_cannot_encode(encoding):
    done = subprocess.run(
        [*PYTHON, "y = λ*x", "λ=2", "x=3"],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": encoding},
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"dy/dx = 2" in done.stdout and rb"dy/d\u03bb = 3" in done.stdout


def test_stops_quietly_when_the_reader_goes_away():
    text = "x = 1; y = x" + "; y = y + x" * 2000
    with subprocess.Popen([*PYTHON, text], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.close()
        assert child.stderr.read() == b""
