import gc
import pickle
import threading
import weakref

import numpy as np
import pytest

import nn
from autograd import Value, group, jit, log, named, where
from autograd.core.marks import array_of, made_in
from autograd.core.observing import observing
from autograd.nested import flatten


def leaves(*numbers):
    return list(map(Value, numbers))


@pytest.mark.parametrize("kind", [list, tuple, np.array])
def test_named_labels_by_index_and_returns_what_it_was_given(kind):
    matrix = kind([leaves(1, 2), leaves(3, 4)])
    assert named(matrix, "Q") is matrix
    assert [x.label for x in flatten(matrix)] == ["Q[0,0]", "Q[0,1]", "Q[1,0]", "Q[1,1]"]


def test_named_takes_ragged_rows_numbers_mappings_and_generators():
    a, b, c = leaves(1, 2, 3)
    assert named({"k": [[0.5, a], [b]], "s": c}, "p")["k"][0][0] == 0.5
    assert [x.label for x in (a, b, c)] == ["p.k[0,1]", "p.k[1,0]", "p.s"]
    assert [x.label for x in named((x * 2 for x in (a, b)), "d")] == ["d[0]", "d[1]"]
    assert named(2.0, "x") == 2.0


def test_an_element_leaves_its_array_when_it_is_labelled_again():
    a, b = named(leaves(1, 2), "x")
    assert array_of(a) is array_of(b) is not None
    assert array_of(a.named("first")) is None


def test_a_name_must_be_text():
    with pytest.raises(TypeError, match=r"values and then a name.*got list"):
        named("Q", leaves(1))
    with pytest.raises(ValueError, match="the name is empty"), group(""):
        pass


def test_groups_nest_and_end_even_on_an_error():
    x = Value(2.0)
    with group("outer"):
        with pytest.raises(ValueError, match=r"log\(-2\) is undefined"), group("inner"):
            inside = x * x
            log(-x)
        between = inside + 1
    assert (made_in(inside).part.kind, made_in(between).part.kind) == ("inner", "outer")
    assert made_in(inside).outer is made_in(between)
    assert made_in(x) is made_in(between * 2) is observing() is None


def test_a_group_changes_no_number_and_no_comparison():
    x = Value(2.0)
    with group("g"):
        y = where(x > 1, x * x, 0.0)
        assert (x < 1, x == x, y.data) == (False, True, 4.0)
        y.backward()
    assert x.grad == 4


def test_a_group_does_not_reach_into_another_thread():
    x, made, started = Value(2.0), [], threading.Event()
    other = threading.Thread(target=lambda: started.wait() and made.append(x * x))
    other.start()
    with group("g"):
        started.set()
        other.join()
    assert made_in(made[0]) is None


def test_marks_keep_neither_a_model_nor_the_other_outputs_alive():
    def count():
        return sum(type(x) is Value for x in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before = count()
        model = nn.Linear(2, 50)
        kept, alive = named(model(leaves(1, 2)), "z")[0], weakref.ref(model)
        del model
        gc.collect()
        assert alive() is None
        assert count() - before == 1 + len(kept.operands) - 1  # its weights, bias and inputs
        del kept
        assert count() == before  # with no help from the collector
    finally:
        gc.enable()


def test_a_marked_function_compiles_once_and_inside_a_group_too():
    def f(x):
        with group("g"):
            a, b = named([x * x, x + 1], "h")
        return a * b

    fast = jit(f)  # a trace that saw a change of state would warn, and a warning fails a test
    with group("around"):
        assert [fast(x) for x in (1.0, 2.0, 3.0)] == [2, 12, 36]


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_pickled_model_keeps_its_names_and_has_weights_of_its_own(protocol):
    model = nn.MLP(2, [2, 1])
    first, *_, last = pickle.loads(pickle.dumps(model, protocol)).parameters()
    assert first.label == "layers.0.weight[0,0]"
    assert first.label.among is last.label.among is not model.parameters()[0].label.among
