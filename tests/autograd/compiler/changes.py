"""Ordinary ways in which a notebook keeps a setting, and changes it between two calls.

Each returns `(read, change)`: `read()` gives a number, and another after `change()`.
"""

import argparse
import array
import collections
import configparser
import copy
import dataclasses
import enum
import functools
import json
import logging
import operator
import os
import sys
import threading
import types
import typing
import weakref
from contextvars import ContextVar
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.interpolate import interp1d

from autograd import Value

WATCHED, UNWATCHABLE = [], []


def watched(case):
    WATCHED.append(case)


def unwatchable(case):
    UNWATCHABLE.append(case)


def holder(name, make, read, change, cases=WATCHED):
    def case():
        held = make()
        return lambda: read(held), lambda: change(held)

    case.__name__ = name
    cases.append(case)


def cell(source, **names):
    """Run some code as a notebook does, and return its variables."""
    space = {"__name__": "__main__", "np": np, **names}
    exec(source, space)
    return space


def cells(name, first, second, cases=WATCHED):
    def case():
        space = cell(first)
        return space["read"], lambda: exec(second, space)

    case.__name__ = name
    cases.append(case)


def set_k(x):
    x.k = 3


def get_k(x):
    return x.k


def set_item(key):
    return lambda x: operator.setitem(x, key, 3)


class Plain:
    def __init__(self):
        self.k = 2


@dataclasses.dataclass(slots=True)
class Slotted:
    k: int = 2


@dataclasses.dataclass
class Generic[T]:
    k: int = 2


class Dotted(dict):
    __getattr__ = dict.__getitem__


class Pair(typing.NamedTuple):
    first: list
    second: int = 0


class Tagged(float):
    k = 2


def module():
    made = types.ModuleType("config")
    made.k = 2
    return made


def matched(x):
    match x:
        case Generic(k):
            return k[0]


first, last = operator.itemgetter(0), operator.itemgetter(-1)
by_k = operator.itemgetter("k")
for name, make in {
    "object": Plain,
    "slots": Slotted,
    "generic dataclass": Generic,
    "namespace": lambda: types.SimpleNamespace(k=2),
    "arguments": lambda: argparse.Namespace(k=2),
    "module": module,
    "class": lambda: type("Config", (), {"k": 2}),
    "subclass of float": Tagged,
    "function": lambda: cell("def f(): pass\nf.k = 2")["f"],
}.items():
    holder(f"attribute of {name}", make, get_k, set_k)
    holder(f"getattr of {name}", make, lambda x: getattr(x, "K".lower()), set_k)
for name, make in {
    "dict": lambda: {"k": 2},
    "ordered dict": lambda: collections.OrderedDict(k=2),
    "default dict": lambda: collections.defaultdict(int, k=2),
    "counter": collections.Counter,
    "chain map": lambda: collections.ChainMap({}, {"k": 2}),
    "user dict": lambda: collections.UserDict(k=2),
    "record array": lambda: np.zeros((), [("k", float)]),
}.items():
    holder(name, make, lambda x: float(x["k"]), set_item("k"))
for name, make in {
    "list": lambda: [2],
    "deque": lambda: collections.deque([2]),
    "user list": lambda: collections.UserList([2]),
    "array": lambda: np.array([2.0]),
    "strided view": lambda: np.zeros(9)[::2],
    "object array": lambda: np.array([2], dtype=object),
    "array.array": lambda: array.array("d", [2]),
    "bytearray": lambda: bytearray([2]),
    "memoryview": lambda: memoryview(bytearray([2])),
}.items():
    holder(name, make, first, set_item(0))


def nested():
    return types.SimpleNamespace(k=[2])


def in_k(x):
    x.k[0] = 3


holder("vars", nested, lambda x: vars(x)["k"][0], in_k)
holder("__dict__", nested, lambda x: x.__dict__["k"][0], in_k)
holder("attrgetter", nested, lambda x: operator.attrgetter("k")(x)[0], in_k)
holder("format", nested, lambda x: float("{.k[0]}".format(x)), in_k)  # noqa: UP032
holder("repr", nested, lambda x: float(repr(x)[-3]), in_k)
holder("equality", nested, lambda x: 1 + (x == nested()), in_k)
holder("deep copy", nested, lambda x: copy.deepcopy(x).k[0], in_k)
holder("asdict", lambda: Generic([2]), lambda x: dataclasses.asdict(x)["k"][0], in_k)
holder("match", lambda: Generic([2]), matched, in_k)
holder("dotted dict", lambda: Dotted(k=2), get_k, set_item("k"))
holder("named tuple", lambda: Pair([2]), lambda x: x.first[0], lambda x: set_item(0)(x[0]))
holder("frozendict", lambda: frozendict(k=[2]), lambda x: x["k"][0], lambda x: x["k"].insert(0, 3))
holder("new attribute", Plain, lambda x: 1 + hasattr(x, "j"), lambda x: setattr(x, "j", 1))
holder("deleted attribute", Plain, lambda x: getattr(x, "k", 3), lambda x: delattr(x, "k"))
holder("new variable", module, lambda x: 1 + hasattr(x, "j"), lambda x: setattr(x, "j", 1))
holder("new __dict__", Plain, get_k, lambda x: setattr(x, "__dict__", {"k": 3}))
holder("logger", lambda: logging.Logger("log", 2), lambda x: x.level, lambda x: x.setLevel(3))
holder("set", lambda: {1}, sum, lambda x: x.add(2))
holder("renamed key", lambda: {"a": 2}, lambda d: d.get("a", 3), lambda d: d.update(b=d.pop("a")))
holder(
    "order of keys",
    lambda: collections.OrderedDict(a=2, b=3),
    lambda d: next(iter(d.values())),
    lambda d: d.move_to_end("a"),
)
holder("moved item", lambda: [[2], [3]], lambda x: len(x[0]), lambda x: x[0].append(x[1].pop()))
holder(
    "equal list",
    lambda: types.SimpleNamespace(k=[Value(2)]),
    lambda x: x.k[-1],
    lambda x: (setattr(x, "k", list(x.k)), x.k.append(Value(3))),
)
holder("sign of 0", lambda: [0.0], lambda x: np.copysign(1, x[0]), lambda x: x.insert(0, -x.pop()))
holder("int to bool", lambda: [1], lambda x: len(str(x[0])), lambda x: x.insert(0, bool(x.pop())))
holder("shape", lambda: np.arange(6).reshape(2, 3), lambda a: a[1, 0], lambda a: a.resize(3, 2))
holder("mask", lambda: np.ma.array([2, 4]), np.mean, lambda a: a.__setitem__(0, np.ma.masked))
holder("polynomial", lambda: np.poly1d([2.0]), lambda p: p(1), lambda p: p.coeffs.fill(3))
holder("context", lambda: ContextVar("k", default=2), ContextVar.get, lambda var: var.set(3))
holder("thread's own", threading.local, lambda x: getattr(x, "k", 2), set_k)
holder("weight", lambda: [Value(2), Value(2)], first, lambda x: x.insert(0, x.pop() + 1))
holder("equal weight", lambda: [Value(2)], first, lambda x: x.insert(0, Value(x.pop().data + 1)))
holder("weight to number", lambda: [Value(2)], first, set_item(0))
holder("fraction", lambda: [Fraction(1, 2)], lambda x: float(x[0]), set_item(0))
holder(
    "text", lambda: ['{"k": 2}'], lambda x: json.loads(x[-1])["k"], lambda x: x.append('{"k":3}')
)

cells("global", "k = 2\ndef read(): return k", "k = 3")
cells("global in a comprehension", "k = 2\nread = lambda: sum(k for _ in 'a')", "k = 3")
cells("shadowed builtin", "read = lambda: abs(2)", "abs = lambda x: 3")
cells("redefined helper", "h = lambda: 2\nread = lambda: h()", "h = lambda: 3")
cells("reloaded code", "read = lambda: 2", "read.__code__ = (lambda: 3).__code__")
cells("default", "def read(k=[2]): return k[0]", "read.__defaults__[0][0] = 3")
cells("keyword default", "def read(*, k=2): return k", "read.__kwdefaults__['k'] = 3")
cells("view of a dict", "d = {1: 2}\nv = d.values()\nread = lambda: sum(v)", "d[1] = 3")
cells("view of an array", "a = np.zeros(4)\nv = a[2:]\nread = lambda: v[0]", "a += 1")
cells("bound method", "d = {1: 2}\nget = d.get\nread = lambda: get(1)", "d[1] = 3")
cells("bound slot", "d = [2]\nsize = d.__len__\nread = lambda: size()", "d.append(3)")
cells("bound array method", "a = np.ones(2)\nmean = a.mean\nread = lambda: mean()", "a += 1")
cells(
    "partial",
    "import functools\nk = [2]\np = functools.partial(max, k, default=0)\nread = lambda: p()",
    "k[0] = 3",
)
cells(
    "mapping proxy",
    "import types\nd = {1: 2}\np = types.MappingProxyType(d)\nread = lambda: p[1]",
    "d[1] = 3",
)
CLASS = "class A:\n  k = 2\n  def get(self): return self.k\nclass B(A): pass\nb = B()\n"
cells("base class", CLASS + "read = lambda: b.get()", "A.k = 3")
cells("override in a subclass", CLASS + "read = lambda: b.get()", "B.k = 3")
cells("override on the object", CLASS + "read = lambda: b.get()", "b.get = lambda: 3")
cells("patched method", CLASS + "read = lambda: b.get()", "A.get = lambda self: 3")
cells("new class", CLASS + "read = lambda: b.get()", "b.__class__ = type('C', (A,), {'k': 3})")
cells("object made inside", CLASS + "read = lambda: B().get()", "A.k = 3")
cells(
    "property",
    "k = [2]\nclass A:\n  @property\n  def p(self): return k[0]\na = A()\nread = lambda: a.p",
    "k[0] = 3",
)
cells(
    "default of a special method",
    "k = [2]\nclass A:\n  def __call__(self, k=k): return k[0]\na = A()\nread = lambda: a()",
    "k[0] = 3",
)
cells(
    "class method",
    "class A:\n  k = [2]\n  @classmethod\n  def f(cls): return cls.k[0]\nread = lambda: A.f()",
    "A.k[0] = 3",
)
cells(
    "super",
    "class A:\n  k = [2]\nclass B(A):\n  def f(self): return super().k[0]\nread = B().f",
    "A.k[0] = 3",
)
cells(
    "generator function",
    "k = 2\ndef items():\n  yield k\nread = lambda: sum(items())",
    "k = 3",
)
cells(
    "cleared cache",
    "import functools\nk = 2\nf = functools.cache(lambda: k)\nf()\nread = lambda: f()",
    "k = 3; f.cache_clear(); f()",
)
cells(
    "cached property",
    "import functools\nclass A:\n  @functools.cached_property\n  def p(self): return k\n"
    "k = 2\na = A()\na.p\nread = lambda: a.p",
    "k = 3; del a.p; a.p",
)
cells(
    "context manager",
    "import contextlib\nk = 2\n@contextlib.contextmanager\ndef c(): yield k\n"
    "def read():\n  with c() as x: return x",
    "k = 3",
)
cells(
    "frompyfunc",
    "k = 2\nf = np.frompyfunc(lambda x: k, 1, 1)\nread = lambda: f(0)",
    "k = 3",
    UNWATCHABLE,
)
cells(
    "vectorize",
    "k = 2\nf = np.vectorize(lambda x: k)\nread = lambda: f(0) + 0",
    "k = 3",
    UNWATCHABLE,
)
cells("eval", "k = [2]\nread = lambda: eval('k[0]')", "k[0] = 3", UNWATCHABLE)
cells("globals()", "k = 2\nread = lambda: globals()['k']", "k = 3", UNWATCHABLE)
cells("__globals__", "k = 2\nread = lambda: read.__globals__['k']", "k = 3", UNWATCHABLE)
cells(
    "array of text",
    "a = np.array(['2' * 40], 'T')\nread = lambda: int(a[0][0])",
    "a[0] = '3' * 40",
    UNWATCHABLE,
)
cells(
    "built-in variable",
    "__builtins__ = {'k': 2}\nread = lambda: k",
    "__builtins__['k'] = 3",
)
cells("large list", "k = [2] * 10**6\nread = lambda: k[len(k) - 1]", "k[-1] = 3", UNWATCHABLE)


@watched
def enum_member():
    mode = enum.Enum("Mode", {"LOW": 2, "HIGH": 3})
    held = [mode.LOW]
    return lambda: held[-1].value, lambda: held.append(mode.HIGH)


@watched
def closure():
    k = 2

    def change():
        nonlocal k
        k = 3

    return lambda: k, change


@watched
def weak_reference():
    held = Plain()
    reference = weakref.ref(held)
    return lambda: reference().k, lambda: set_k(held)


@unwatchable
def weak_proxy():
    held = Plain()
    proxy = weakref.proxy(held)
    return lambda: proxy.k, lambda: set_k(held)


@watched
def import_inside():
    sys.modules["stepgrad_settings"] = made = module()

    def read():
        from stepgrad_settings import k

        return k

    return read, lambda: set_k(made)


@watched
def dispatch():
    f = functools.singledispatch(lambda x: 2)
    f(1)
    return lambda: f(1), lambda: (f.register(int, lambda x: 3), f(1))


@unwatchable
def environment():
    os.environ.pop("STEPGRAD_GAIN", None)
    return (
        lambda: float(os.environ.get("STEPGRAD_GAIN", 2)),
        lambda: os.environ.update(STEPGRAD_GAIN="3"),
    )


@unwatchable
def getenv():
    os.environ["STEPGRAD_GAIN"] = "2"
    return lambda: float(os.getenv("STEPGRAD_GAIN")), lambda: os.environ.update(STEPGRAD_GAIN="3")


def file_read_by(name, read):
    def case():
        path = Path("k.txt")  # the tests run in a folder of their own
        path.write_text("2")
        return lambda: float(read("k.txt")), lambda: path.write_text("3")

    case.__name__ = name
    UNWATCHABLE.append(case)


def with_open(path):
    with open(path) as file:
        return file.read()


file_read_by("open", with_open)
file_read_by("path", lambda path: Path(path).read_text())
file_read_by("loadtxt", np.loadtxt)
file_read_by("fromfile", lambda path: np.fromfile(path, sep=" ")[0])


def parser():
    made = configparser.ConfigParser()
    made.read_string("[a]\nk = 2")
    return made


for name, *case in [
    ("series", lambda: pd.Series({"k": 2}), by_k, set_item("k")),
    ("data frame", lambda: pd.DataFrame({"k": [2]}), lambda x: x.k.sum(), set_item("k")),
    ("interpolator", lambda: interp1d([0, 1], [2, 2]), lambda f: f(0) + 0, lambda f: f._y.fill(3)),
    ("parser", parser, lambda p: p.getfloat("a", "k"), lambda p: p.set("a", "k", "3")),
]:
    holder(name, *case, UNWATCHABLE)
