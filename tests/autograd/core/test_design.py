"""What keeps the source easy to read and to extend."""

import ast
import graphlib
import math
import re
import subprocess
import sys
from pathlib import Path

import pytest

import autograd
from autograd import Value

ROOT = Path(autograd.__file__).parent.parent
CORE = ROOT / "autograd" / "core"
SOURCE = [*(ROOT / "autograd").rglob("*.py"), *(ROOT / "nn").rglob("*.py")]


def imported(path):
    """The modules that a file imports as it loads."""
    for line in ast.parse(path.read_text("utf-8")).body:
        if isinstance(line, ast.ImportFrom) and not line.is_lazy:
            yield line.module
            yield from (f"{line.module}.{name.name}" for name in line.names)


def test_the_core_s_files_import_one_another_in_no_circle_and_in_reading_order():
    graph = {f"autograd.core.{path.stem}": set(imported(path)) for path in CORE.glob("*.py")}
    order = [name.split(".")[-1] for name in graphlib.TopologicalSorter(graph).static_order()]
    assert order.index("value") < order.index("op") < order.index("table")


def test_only_the_core_touches_a_value_s_private_slots():
    slots = "|".join(name for name in Value.__slots__ if name.startswith("_"))
    use = re.compile(rf"(?<!self)\.({slots})\b")
    outside = [path for path in SOURCE if path.parent != CORE]
    assert [path.name for path in outside if use.search(path.read_text("utf-8"))] == []


def test_nn_reaches_the_compiler_through_its_interface():
    insides = re.compile(r"autograd\.compiler\.(native|tracing|program)")
    assert [
        p.name for p in (ROOT / "nn").rglob("*.py") if insides.search(p.read_text("utf-8"))
    ] == []


def test_a_micrograd_style_operation_is_pointed_to_op():
    with pytest.raises(TypeError, match="use Op"):
        Value(4.0, (Value(2.0),))
    with pytest.raises(TypeError, match="use Op"):
        Value(4.0, (Value(2.0),), "square")


NEW_ROW = """
import math
from autograd.core.op import row
row("cbrt", math.cbrt, lambda y, x: (1 / (3 * y * y),), "1/(3·{y}²)")

import autograd as ag
from autograd.command import main
x = ag.Value(8.0, "x")
y = x.cbrt().named("y")
print("second", ag.grad(ag.grad(y, x), x).data)
print("compiled", *ag.jit(lambda x: x.cbrt()).value_and_grad(8.0))
print("drawn", "cbrt" in ag.draw(y).source)
print("checked", bool(ag.gradcheck(lambda x: x.cbrt(), 8.0)))
main(["y = cbrt(x)", "x=8"])
"""


def test_one_new_row_works_everywhere():
    run = [sys.executable, "-X", "utf8", "-W", "error", "-c", NEW_ROW]
    done = subprocess.run(run, capture_output=True, encoding="utf-8")
    assert done.stderr == ""
    second, compiled, drawn, checked, *listing = done.stdout.splitlines()
    numbers = [float(n) for n in re.findall(r"-?\d+\.\d+", second + compiled)]
    assert numbers == pytest.approx([-1 / 144, math.cbrt(8), 1 / 12])
    assert (drawn, checked) == ("drawn True", "checked True")
    assert "0.0833" in "".join(listing)
