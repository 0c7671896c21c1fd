"""From a function to a program that stands for it, in two halves.

`recording` runs the function once and writes down what it did. `watching` proves, on each later
call, that it would do the same again.
"""
