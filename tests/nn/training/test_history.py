import base64
import io
import math
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread

import nn

LOSSES = [
    [1.0],
    [0.0, 0.0],
    [1e300, 1.0, math.inf],
    [-1.0, 2.0] * 9999,
    [-1.23456e-105, -1.23457e-105],
    [1.0, 1 + 1e-9],
    [-1.7e308, 1.7e308],
    [math.nan],
]


@pytest.mark.parametrize("losses", LOSSES)
@pytest.mark.parametrize("name", ["f", "W" * 40])
def test_nothing_reaches_the_edge_of_the_picture(losses, name):
    history = nn.History(losses, losses, {name: losses}, {name: losses})
    data, _ = history._repr_mimebundle_()
    pixels = imread(io.BytesIO(base64.b64decode(data["image/png"])))[..., :3]
    is_ink = pixels.min(axis=2) < 0.8
    assert is_ink.sum() > 200
    assert not is_ink[8:-8, [*range(5), *range(-5, 0)]].any()
    assert not is_ink[[*range(5), *range(-5, 0)], 8:-8].any()
    assert len(history.svg()) < 40_000


def test_a_higher_figure_is_drawn_higher_in_a_panel_of_its_own():
    svg = nn.History([3, 2, 1], metrics={"accuracy": [0.1, 0.2, 0.3]}).svg()
    loss, accuracy = (
        np.array([point.split(",") for point in curve.get("points").split()[1:]], dtype=float)[:, 1]
        for curve in ElementTree.fromstring(svg).findall("{*}polyline")
    )
    assert loss[0] < loss[1] < loss[2] < accuracy[2] < accuracy[1] < accuracy[0]


def test_a_metric_s_name_stays_text_and_close_ticks_differ():
    svg = nn.History([1.0, 1 + 4e-9], metrics={"<b> & \0": [1, 1]}).svg()
    texts = [text.text for text in ElementTree.fromstring(svg).findall("{*}text")]
    assert {"<b> &  ", "1.000000001", "1.000000002"} <= set(texts)


def test_every_colour_has_a_dark_form():
    root = ElementTree.fromstring(nn.History([2, 1], [2, 1]).svg())
    paints = {(key, part.get(key)) for part in root for key in ("fill", "stroke")}
    for key, colour in paints - {(k, x) for k in ("fill", "stroke") for x in (None, "none")}:
        assert f"[{key}='{colour}']" in root.find("{*}style").text
