"""The course: every notebook runs cleanly, and every exercise marks what it is given."""

import inspect
import json
import math
import re
import shutil
import subprocess
import sys
from functools import cache
from itertools import pairwise
from pathlib import Path

import nbformat
import numpy as np
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from autograd import Value

COURSE = Path(__file__).parent.parent / "notebooks"
NAMES = sorted((path.stem for path in COURSE.glob("*.ipynb")), key=lambda s: int(s.split("_")[0]))
each_notebook = pytest.mark.parametrize("name", NAMES)

# For each exercise: text in its solution, a mistake to put there, and a pattern for its advice.
MISTAKES = {
    "1_values": [
        [("-4 + -3 * 2", "-4", "one of two paths"), ("-3 * -3 + -3 * 1", "5", "too low")],
        [
            ("s, r, t", "s, t, r", "t must wait for r"),
            ("k, m", "k", "each node once"),
            ("[s, r, t, k, m]", "reversed([s, r, t, k, m])", "backwards"),
            ("[s, r, t, k, m]", "{s, r, t, k, m}", "set has no order"),
        ],
    ],
    "2_backpropagation": [
        [
            ("o2 * (1 - o2)", "net_o2 * (1 - net_o2)", "from out, not net"),
            ("o2 - t2", "t2 - o2", "wrong sign"),
            ("* h2", "* h1", "carries h2"),
            ("(o2 - t2) * o2 * (1 - o2) * h2", "-0.0226", "carries h2"),
            ("(o2 - t2) * o2 * (1 - o2) * h2", "-0.02", "three significant digits"),
            ("(o2 - t2) * o2 * (1 - o2) * h2", "'-0.0227'", "quotes"),
        ],
        [
            (" + delta_o2 * w8", "", "through o1 alone"),
            ("w6 + delta_o2 * w8", "w5 + delta_o2 * w7", "leave h1"),
            ("h2 * (1 - h2)", "h1 * (1 - h1)", "too high"),
        ],
    ],
    "3_matrices": [
        [(".T", "", "transpose"), ("delta2, data(x)", "data(x), delta2", "a row for each neuron")],
        [("W2 @ b1", "b1", "goes through W2"), ("W2 @ W1", "W2", r"shape \(2, 4\)")],
    ],
    "4_convolution": [
        [
            ("db[f] +=", "db[f] =", r"\+="),
            ("dw, db\n", "dw\n", "both"),
            ("[window", "[windw", "NameError.*\n  at: dw"),
        ],
        [("+=", "=", r"\+="), ("[:, PAD:-PAD, PAD:-PAD]", "", "crop")],
    ],
    "5_through_time": [
        [("* w *", "*", "its own factor of w"), (" * w * (1 - h1**2)", "", "one more step")],
        [("0.99 * h + 0.01 * ", "", "vanishes"), ("0.01", "0", "too low")],
    ],
    "6_checking": [
        [("abs(v)", "v", "the bug again")],
        [("x - slope", "x + slope", "uphill"), ("grad(slope, x)", "6", "too low")],
    ],
    "7_going_fast": [
        [
            ("where(abs(e) <= 1,", "where(bool(abs(e) <= 1),", "cannot trace"),
            ("abs(e) - 0.5", "abs(e)", "too high"),
        ],
        [("np.tanh", "", "tanh between the layers"), ("return ", "", "`return` missing")],
    ],
    "8_engine": [
        [("-y", "y", "the sign"), ("1 / b, -y / b", "-y / b, 1 / b", "comes first")],
        [("+=", "=", "too low"), ("reversed(counts)", "counts", "too low")],
    ],
    "9_forward_mode": [
        [(" - a", " + a", "the sign"), (" - a * db / b**2", "", "b moves too")],
        [("p + ", "", "that is the move"), ("-J.T", "J.T", "the sign")],
    ],
    "10_attention": [
        [("+=", "=", "come twice")],
        [(" / np.sqrt(K.shape[1])", "", "root of the width"), ("Q @ K.T", "K @ Q.T", "swap")],
    ],
}
# Cells to run again before the second round: they build a graph anew, or add to its gradients.
REPEATED = {
    "1_values": r"\.backward\(\)|draw\(s\)",
    "2_backpropagation": r"def forward",
    "3_matrices": r"W1 = named",
    "5_through_time": r"h3\.backward",
}


def read(name):
    return nbformat.read(COURSE / f"{name}.ipynb", as_version=4)


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", ())]


def solutions(notebook):
    cells = tagged(notebook, "solution")
    pattern = r"<details>\n<summary>.*?```python\n(.*?)```.*</details>"
    return [re.fullmatch(pattern, cell.source, re.DOTALL)[1] for cell in cells]


def printed(*cells):
    return "".join(out.get("text", "") for cell in cells for out in cell.get("outputs", ()))


def complaints(notebook):
    outputs = [out for cell in notebook.cells for out in cell.get("outputs", ())]
    return [out for out in outputs if out.output_type == "error" or out.get("name") == "stderr"]


@pytest.fixture(scope="module")
def run(renderer, tmp_path_factory):
    """Run a notebook in this interpreter, in a copy of the course away from the repository."""
    home = tmp_path_factory.mktemp("course")
    shutil.copytree(COURSE, home, dirs_exist_ok=True)
    # On its first import ever, Matplotlib may tell stderr that it is listing the fonts.
    subprocess.run([sys.executable, "-c", "import matplotlib.pyplot"], check=True)

    def run(notebook):
        # With no folders to search, "python3" can only mean the interpreter that is running.
        kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        client = NotebookClient(notebook, kernel, timeout=60)
        client.execute(cwd=home, cleanup_kc=True)
        assert complaints(notebook) == []
        return notebook

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", str(home / "ipython"))
        yield run


@pytest.fixture(scope="module")
def as_committed(run):
    """Run a notebook once. Each exercise is left open, then solved, and solved again at the end
    after the cells that a student might repeat, and then given each mistake.

    Gives the lesson's own cells, and for each attempt the verdict that it should get and got.
    """

    @cache
    def as_committed(name):
        lesson, cells, attempts = read(name), [], []
        exercises = list(
            zip(tagged(lesson, "check"), solutions(lesson), MISTAKES[name], strict=True)
        )

        def attempt(answer, check, verdict):
            # Twice: marking must not use an answer up.
            cells.extend([new_code_cell(answer), new_code_cell(f"{check.source}\n{check.source}")])
            attempts.append((verdict, cells[-1]))

        for cell in lesson.cells:
            cells.append(cell)
            for check, solution, _ in exercises:
                if cell is check:
                    attempt(solution, check, "Correct!")
        again = [cell for cell in lesson.cells if re.search(REPEATED.get(name, "$^"), cell.source)]
        cells += [new_code_cell(cell.source) for cell in again if cell.cell_type == "code"]
        for check, solution, mistakes in exercises:
            attempt(solution, check, "Correct!")
            for old, new, advice in mistakes:
                assert old in solution
                attempt(solution.replace(old, new), check, f"Not quite. .*{advice}")
        run(new_notebook(cells=cells, metadata=lesson.metadata))
        return lesson, [(verdict, printed(cell)) for verdict, cell in attempts]

    return as_committed


@each_notebook
def test_it_runs_cleanly_with_its_exercises_unanswered(as_committed, name):
    notebook, _ = as_committed(name)
    assert [printed(cell)[:7] for cell in tagged(notebook, "check")] == ["Not yet"] * 2


@each_notebook
def test_a_solution_passes_and_a_mistake_is_told_what_is_off(as_committed, name):
    for verdict, output in as_committed(name)[1]:
        first, second = output[: len(output) // 2], output[len(output) // 2 :]
        assert re.match(verdict, first, re.DOTALL) and first == second, output


@pytest.fixture
def verdict(monkeypatch, capsys):
    """Mark one answer with no notebook at all."""
    monkeypatch.syspath_prepend(COURSE)
    from exercises import mark

    def verdict(number, **answers):
        mark(number, answers)
        return capsys.readouterr().out

    return verdict


@pytest.mark.parametrize(
    "answer", [-0.0227, -0.02274, -0.0227402, Value(-0.02274), np.float32(-0.02274)]
)
def test_a_right_number_passes_however_it_is_rounded(verdict, answer):
    assert verdict("2.1", dE_dw8=answer) == "Correct!\n"


@pytest.mark.parametrize("number", [f"{n}.{k}" for n in range(1, len(NAMES) + 1) for k in (1, 2)])
def test_nonsense_is_marked_wrong_and_stops_nothing(verdict, number):
    from marking import CHECKS

    assert verdict(number).startswith("Not yet")
    nonsense = [None, "6", {1.0}, {}, [], [[1], 2], 1j, True, math.nan, 10**400, math, np.eye(3)]
    functions = [lambda *_, x=x: x for x in nonsense] + [lambda: 0, lambda *_: 1 / 0]
    for answer in nonsense + functions:
        names = inspect.signature(CHECKS[number]).parameters
        assert verdict(number, **dict.fromkeys(names, answer)).startswith("Not quite")


def reference(name):
    return json.loads((Path(__file__).parent / "reference" / f"{name}.json").read_text())


def test_the_network_done_by_hand_prints_the_reference_numbers(as_committed):
    right = reference("two_two_two")
    text = printed(*as_committed("2_backpropagation")[0].cells)
    for label, number in right["weights_after_1_step"].items():
        assert f"{label}: {right['weights'][label]:.2f} → {number:.6f}" in text
    for label in ("net_o1", "net_o2", "net_h1", "w1"):
        assert text.count(f"{right['gradients'][label]:.8f}") == 2  # by hand, and by the engine
    assert f"E = {right['E_after_10000_steps']:.3g}" in text


def test_the_network_of_matrices_prints_the_reference_numbers(as_committed):
    (right,) = [case for case in reference("four_layers")["cases"] if case["f"] == "tanh"]
    text = printed(*as_committed("3_matrices")[0].cells)
    assert text.count(f"C = {right['C']:.6f}") == 2  # in NumPy, and in nn
    assert all(f"{x:.8f}" in text for row in right["gradients"]["W2"] for x in row)


@each_notebook
def test_it_is_committed_small_and_run_with_no_trace_of_the_machine(name):
    notebook = read(name)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert complaints(notebook) == []
    assert all(printed(cell).startswith("Not yet") for cell in tagged(notebook, "check"))
    assert notebook.metadata.kernelspec.name == "python3"
    assert not any("execution" in cell.metadata for cell in code)

    text = (COURSE / f"{name}.ipynb").read_text(encoding="utf-8")
    assert len(text.encode()) < 700_000
    text = re.sub(r"[A-Za-z0-9+/]{200,}", "", text)  # an encoded image can spell anything
    paths = r"/(?:tmp|home|Users|root|usr|opt|var|work)/|\b[A-Z]:\\\\|site-packages|ipykernel_\d"
    assert re.findall(paths, text) == []


def test_each_notebook_leads_to_the_next_and_no_link_is_broken():
    assert list(MISTAKES) == NAMES
    for name, following in pairwise(NAMES):
        assert f"]({following}.ipynb)" in read(name).cells[-1].source
    for name in NAMES:
        prose = "".join(cell.source for cell in read(name).cells if cell.cell_type == "markdown")
        for target in re.findall(r"\]\((?!https:)([\w./]+\.\w+)\)", prose):
            # JupyterLab serves only the folder of the notebook that it was started on.
            assert target in {path.name for path in COURSE.iterdir()}, target
