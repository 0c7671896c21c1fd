"""Neural networks made of nothing but `Value` operations."""

from nn.activations import GELU, ReLU, Sigmoid, Tanh
from nn.attending import attention
from nn.classes import accuracy, cross_entropy, softmax
from nn.containers import Flatten, Sequential
from nn.context import uniform
from nn.conv import Conv2d, conv2d
from nn.dense import MLP, Layer, Linear, Neuron
from nn.dropout import Dropout
from nn.embedding import Embedding
from nn.losses import binary_cross_entropy, hinge, mse
from nn.module import Module
from nn.norms import LayerNorm, RMSNorm
from nn.optimizers import SGD, Adam, Optimizer
from nn.pooling import AvgPool2d, MaxPool2d
from nn.recurrent import LSTMCell, RNNCell
from nn.storage import load, save
from nn.training.fitting import fit, predict
from nn.training.history import History

__all__ = [
    "GELU",
    "MLP",
    "SGD",
    "Adam",
    "AvgPool2d",
    "Conv2d",
    "Dropout",
    "Embedding",
    "Flatten",
    "History",
    "LSTMCell",
    "Layer",
    "LayerNorm",
    "Linear",
    "MaxPool2d",
    "Module",
    "Neuron",
    "Optimizer",
    "RMSNorm",
    "RNNCell",
    "ReLU",
    "Sequential",
    "Sigmoid",
    "Tanh",
    "accuracy",
    "attention",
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
    "uniform",
]
