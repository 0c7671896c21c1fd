"""Matplotlib, set up for the course. As in `draw`, blue is positive and orange is negative."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import LinearSegmentedColormap

BLUE, ORANGE, GREEN = "#0072b2", "#d55e00", "#009e73"
SIGNED = LinearSegmentedColormap.from_list("signed", [ORANGE, "white", BLUE])


def figure(columns=1, rows=1, size=(6, 3.4), **options):
    """Start a small figure and return its axes."""
    _, axes = plt.subplots(rows, columns, figsize=size, dpi=80, layout="constrained", **options)
    for ax in np.ravel(axes):
        ax.set_prop_cycle(color=[BLUE, ORANGE, GREEN, "#555555"])
        ax.spines[["top", "right"]].set_visible(False)
    return axes


def grid(ax, array, title="", numbers=False, limit=None):
    """Paint a 2-D array, with white for 0 and full colour at ±`limit`."""
    array = np.asarray(array, dtype=float)
    limit = limit or abs(array).max() or 1
    ax.imshow(array, cmap=SIGNED, vmin=-limit, vmax=limit)
    ax.set(title=title, xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color="#999999")
    for (i, j), x in np.ndenumerate(array) if numbers else ():
        ink = "white" if abs(x) > 0.7 * limit else "black"
        ax.text(j, i, f"{x + 0:.3g}".replace("-", "−"), ha="center", va="center", color=ink)


def grids(panels, cell=0.36, limit=None):
    """Paint arrays side by side, in cells of one size with their numbers. Return the axes."""
    heights, widths = np.transpose([np.shape(array) for array in panels.values()])
    size = cell * sum(widths) + 0.5 * len(panels), cell * max(heights) + 0.45
    axes = figure(len(panels), size=size, width_ratios=widths, gridspec_kw={"wspace": 0.1})
    for ax, (title, array) in zip(axes, panels.items(), strict=True):
        grid(ax, array, title, numbers=True, limit=limit)
    return axes


def frame(ax, row, column, size=1, colour="black"):
    """Outline the square of cells whose top left is at `row`, `column`."""
    corner = column - 0.5, row - 0.5
    ax.add_patch(
        plt.Rectangle(corner, size, size, fill=False, color=colour, lw=3, clip_on=False, zorder=5)
    )


def wiring(bold=()):
    """Sketch the 2-2-2 network. The arrows named in `bold`, such as "w1" or "E1", stand out."""
    layers = ["i", "h", "o", "E"]
    places = {f"{s}{k}": np.array([2 * x, -1.4 * k]) for x, s in enumerate(layers) for k in (1, 2)}
    links = [(a + j, b + k) for a, b in ["ih", "ho"] for k in "12" for j in "12"]
    arrows = {f"w{n}": link for n, link in enumerate(links, 1)}
    arrows |= {"E1": ("o1", "E1"), "E2": ("o2", "E2")}

    ax = figure(size=(6, 2.2))
    for name, (tail, head) in arrows.items():
        colour = GREEN if name in bold else "#aaaaaa" if bold else "#555555"
        style = {"color": colour, "lw": 2.5 if name in bold else 1, "shrinkA": 17, "shrinkB": 17}
        ax.annotate("", places[head], places[tail], arrowprops={"arrowstyle": "-|>", **style})
        if name.startswith("w"):
            middle = 0.67 * places[tail] + 0.33 * places[head]
            box = {"color": "white", "pad": 1}
            ax.text(*middle, name, ha="center", va="center", color=colour, size=11, bbox=box)
    for name, place in places.items():
        box = {"boxstyle": "square,pad=0.4" if "E" in name else "circle,pad=0.4", "fc": "white"}
        ax.text(*place, name, ha="center", va="center", size=12, bbox=box)
    ax.set(xlim=(-0.4, 6.4), ylim=(-3.2, -1))
    ax.axis("off")
