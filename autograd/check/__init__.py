"""Check gradients against finite differences, and say so where those cannot tell."""

from autograd.check.checker import gradcheck
from autograd.check.report import GradientError, InconclusiveWarning, Partial, Report

__all__ = ["GradientError", "InconclusiveWarning", "Partial", "Report", "gradcheck"]
