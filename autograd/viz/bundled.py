"""Stand in for `dot` with the Graphviz inside pygraphviz: `bundled.py -KENGINE -TFORMAT [-n2]`."""

import sys

if __name__ == "__main__":
    try:
        import pygraphviz
    except ImportError as error:
        sys.exit(
            f"there is no `dot` program, and pygraphviz does not load ({error}). Install Graphviz: "
            "`apt install graphviz`, `brew install graphviz` or `winget install graphviz`"
        )
    engine, format, *placed = (flag[2:] for flag in sys.argv[1:])
    if placed:  # to the library, `neato -n` is an engine of its own
        engine = "nop2" if placed == ["2"] else "nop"
    graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
    sys.stdout.buffer.write(graph.draw(format=format, prog=engine))
