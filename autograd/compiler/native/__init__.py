"""From a program to machine code.

A program's lines become a *tape* of instructions (`schedule`, `gathering`, `fusion`, `tape`), and
LLVM builds a function for each kind of instruction that the tape uses (`kernel`). `runner` calls a
tape on examples, and `descent` trains with one. None of it knows a derivative.

A number that all examples share, such as a weight, is a *scalar*. Any other line is a *row*: its
numbers for a *block* of examples, side by side in the *lanes* of the processor's vectors. Each
block has its own stretch of memory for its rows, and an instruction runs on several blocks in turn.
"""
