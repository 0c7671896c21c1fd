"""Containers that give something other than their numbers when they are iterated."""

import pandas as pd
import pytest
from scipy.sparse import csr_matrix

import nn
from autograd import gradcheck

TABLE = pd.DataFrame([[5.0, 6.0], [7.0, 8.0]], index=[1, 0])


def test_a_data_frame_gives_its_numbers_and_not_its_labels():
    layer = nn.Linear(2, 2, bias=False)
    layer.load_state_dict({"weight": TABLE})
    assert nn.predict(layer, TABLE).tolist() == [[61, 83], [83, 113]]
    assert nn.MaxPool2d(2)(TABLE) == [[8]]
    assert len(gradcheck(lambda m: m[0][1] * m[1][0], TABLE).partials) == 4
    with pytest.raises(ValueError, match="takes 2 inputs, got 2×2"):
        nn.Layer(2, 2)(TABLE)


@pytest.mark.parametrize(
    ("x", "message"),
    [({0: 5.0, 1: 6.0}, "got a dict"), ({5.0, 6.0}, "got a set"), (csr_matrix(TABLE), "sparse")],
)
def test_other_containers_are_refused(x, message):
    with pytest.raises(TypeError, match=message):
        nn.Linear(2, 1)(x)
    with pytest.raises(TypeError, match=message):
        nn.fit(nn.Linear(1, 1), [1, 2], x)
