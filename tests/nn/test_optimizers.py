import pytest

import nn
from autograd import Value
from tests.helpers import close, data, reference


@pytest.mark.parametrize("case", reference("optimizers")["cases"])
def test_trails_match_pytorch(case):
    x, y = Value(-1.2), Value(1)
    optimizer = getattr(nn, case["optimizer"])([x, y], **case["options"])
    for expected in case["trail"]:
        optimizer.zero_grad()
        ((1 - x) ** 2 + 100 * (y - x**2) ** 2).backward()
        optimizer.step()
        assert data([x, y]) == close(expected)


def test_nesterov_looks_one_step_ahead():
    w = Value(0)
    optimizer = nn.SGD([w], lr=1, momentum=0.5, nesterov=True)
    w.grad = 1
    optimizer.step()
    optimizer.step()
    assert w.data == -(1 + 0.5 * 1) - (1 + 0.5 * 1.5)


def test_a_step_that_overflows_changes_nothing():
    a, b = Value(1), Value(1, label="b")
    a.grad, b.grad = 1, 1e300
    optimizer = nn.SGD([a, b], lr=1e10, momentum=0.5)
    with pytest.raises(FloatingPointError, match="update of b"):
        optimizer.step()
    assert optimizer.checkpoint() == (0, [[1, 1], [0, 0]])


@pytest.mark.parametrize(
    ("build", "error"),
    [
        (lambda w: nn.SGD([]), ValueError),
        (lambda w: nn.SGD([w], lr=-1), ValueError),
        (lambda w: nn.SGD([w], nesterov=True), ValueError),
        (lambda w: nn.Adam([w], betas=(0.9, 1)), ValueError),
        (lambda w: nn.SGD([w * 2]), TypeError),
    ],
)
def test_bad_settings_are_refused(build, error):
    with pytest.raises(error):
        build(Value(1))
