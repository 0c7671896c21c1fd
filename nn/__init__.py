"""Neural networks made of nothing but `Value` operations."""

from nn.activations import ReLU, Sigmoid, Tanh
from nn.containers import Flatten, Sequential
from nn.conv import Conv2d, conv2d
from nn.dense import MLP, Layer, Linear, Neuron
from nn.losses import binary_cross_entropy, cross_entropy, hinge, mse, softmax
from nn.module import Module
from nn.optimizers import SGD, Adam, Optimizer
from nn.pooling import AvgPool2d, MaxPool2d
from nn.recurrent import RNNCell
from nn.storage import load, save
from nn.training.fitting import fit, predict
from nn.training.history import History

__all__ = [
    "MLP",
    "SGD",
    "Adam",
    "AvgPool2d",
    "Conv2d",
    "Flatten",
    "History",
    "Layer",
    "Linear",
    "MaxPool2d",
    "Module",
    "Neuron",
    "Optimizer",
    "RNNCell",
    "ReLU",
    "Sequential",
    "Sigmoid",
    "Tanh",
    "binary_cross_entropy",
    "conv2d",
    "cross_entropy",
    "fit",
    "hinge",
    "load",
    "mse",
    "predict",
    "save",
    "softmax",
]
