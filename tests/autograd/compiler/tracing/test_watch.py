"""Whatever changes between two calls, the second gives what eager code gives."""


import pytest

import nn
from autograd import Value, jit
from tests.autograd.compiler.changes import UNWATCHABLE, WATCHED


def number(x):
    return x.data if isinstance(x, Value) else x


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STEPGRAD_GAIN", "2")  # so that it is taken out again


def named(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.__name__)


def stands(cache, *roots):
    return [compiled.stands(*roots) for compiled in cache._entries.values()]


@named(WATCHED)
def test_jit_keeps_its_code_until_something_changes(case):
    read, change = case()
    fast = jit(lambda x: x * read())
    assert fast(5) == fast(5) == 5 * (before := number(read()))
    assert stands(fast._cache, fast.f) == [True]
    change()
    assert fast(5) == 5 * number(read()) != 5 * before


@named(UNWATCHABLE)
def test_jit_traces_again_what_it_cannot_watch_and_says_so_once(case):
    read, change = case()
    fast = jit(lambda x: x * read())
    with pytest.warns(UserWarning, match="traced again") as caught:
        assert fast(5) == fast(5) == 5 * (before := read())
        change()
        assert fast(5) == 5 * read() != 5 * before
    assert [warning.filename for warning in caught] == [__file__]


class Scaled(nn.Module):
    def __init__(self, read):
        self.w, self.read = Value(1.0), read

    def forward(self, x):
        return self.w * x * self.read()


@named(WATCHED + UNWATCHABLE)
def test_predict_follows_a_change_without_a_word(case):
    read, change = case()
    model = Scaled(read)
    for _ in range(2):
        assert nn.predict(model, [1, 2]) == nn.predict(model, [1, 2], jit=False)
    change()
    assert nn.predict(model, [1, 2]) == nn.predict(model, [1, 2], jit=False)
