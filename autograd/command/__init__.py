"""The `stepgrad` command: from text to tokens, statements, a graph and a listing."""

from autograd.command.cli import main

__all__ = ["main"]
