"""Seeing a graph: its picture, its backward pass step by step, and its chain-rule paths."""

from autograd.viz.drawing.draw import draw
from autograd.viz.explaining.paths import Explanation, Path, explain
from autograd.viz.picture import Picture
from autograd.viz.stepping.steps import Steps, steps

__all__ = ["Explanation", "Path", "Picture", "Steps", "draw", "explain", "steps"]
