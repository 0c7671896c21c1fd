"""How fast the player is saved, opens and steps: `python benchmarks/player.py [part of a name]`."""

import random
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pictures import Problem, convolutional, mlp, pendulum
from playwright.sync_api import Browser, sync_playwright
from timing import header, row, seconds

from autograd import Value, steps
from autograd.viz import Steps

LONGEST_OPENING, LONGEST_STEP = 500, 1000 / 60  # ms, for a player of 500 boxes
# From the start of loading until the first frame is laid out.
OPENED = "document.getElementById('heading').textContent && performance.now()"
# For each step, the script and the layout, but not the painting.
STEPPED = """() => {
    document.getElementById("phase-1").click();
    return Array.from({ length: 200 }, () => {
        const start = performance.now();
        document.getElementById("next").click();
        document.getElementById("world").getBoundingClientRect();
        return performance.now() - start;
    });
}"""


def loss(problem: Problem) -> Value:
    return problem[1]()


PLAYERS: dict[str, Callable[[], Steps]] = {
    "MLP 2-2-2": lambda: steps(loss(mlp(2, 2, 2))),
    'MLP 2-19-18-1, `level="value"`': lambda: steps(loss(mlp(2, 19, 18, 1)), "value"),
    "MLP 64-32-10": lambda: steps(loss(mlp(64, 32, 10))),
    "convolutional, 8×8": lambda: steps(loss(convolutional(8))),
    "pendulum, 5,000 steps": lambda: steps(pendulum(5_000)),
}


def measure(name: str, browser: Browser, path: Path) -> None:
    found = PLAYERS[name]()
    (saving,) = seconds(partial(found.save, path), rounds=3)
    openings, work = [], []
    with browser.new_page() as page:
        tools = page.context.new_cdp_session(page)
        for _ in range(5):
            page.goto("about:blank")
            tools.send("Performance.enable", {"timeDomain": "threadTicks"})
            page.goto(path.as_uri())
            openings.append(page.wait_for_function(OPENED).json_value())
            metrics = {
                m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]
            }
            work.append(metrics["TaskDuration"] * 1000)
            tools.send("Performance.disable")
        stepping, boxes = statistics.median(page.evaluate(STEPPED)), page.locator(".box").count()
    opening, cpu = statistics.median(openings), statistics.median(work)
    sizes = f"{boxes}", f"{len(found):,}", f"{path.stat().st_size / 1000:,.0f}"
    verdict = "yes" if opening < LONGEST_OPENING and stepping < LONGEST_STEP else "no"
    row(name, *sizes, f"{saving:.2f}", f"{opening:.0f} ({cpu:.0f})", f"{stepping:.1f}", verdict)


if __name__ == "__main__":
    random.seed(0)
    times = "`save`, s", "Opens (the page's CPU), ms", "One step, ms"
    header("Player", "Boxes", "Steps", "File, kB", *times, "Within 0.5 s and a frame")
    quiet = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        for name in PLAYERS:
            if " ".join(sys.argv[1:]) in name:
                measure(name, chromium, Path(folder, "player.html"))
