"""Chromium and Firefox, one of each for the whole session, driven through WebDriver."""

import os
import shutil

import pytest
from selenium import webdriver

from tests.autograd.viz.player.browsing import Player


def find(*names):
    if program := next(filter(None, map(shutil.which, names)), None):
        return program
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return give_up(f"these tests need {names[0]}, and there is none on PATH")


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = find("chromium", "chromium-browser", "google-chrome")
    options.enable_bidi = True
    for (
        flag
    ) in "headless disable-gpu disable-component-update force-prefers-reduced-motion".split():  # noqa: SIM905
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as root, Chromium starts no other way
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(options, webdriver.ChromeService(find("chromedriver")))


class Geckodriver(webdriver.FirefoxService):
    def send_remote_shutdown_command(self):
        """geckodriver has no such command, and Selenium leaves its refusal unclosed."""


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = find("firefox-esr", "firefox")
    options.enable_bidi = True
    options.add_argument("--headless")
    options.set_preference("ui.prefersReducedMotion", 1)
    screen = {"MOZ_HEADLESS_WIDTH": "1920", "MOZ_HEADLESS_HEIGHT": "1080"}
    return webdriver.Firefox(options, Geckodriver(find("geckodriver"), env=os.environ | screen))


@pytest.fixture(scope="session", params=[chromium, firefox], ids=lambda start: start.__name__)
def driver(request, renderer):
    with request.param() as started:
        started.problems = []
        started.script.add_javascript_error_handler(lambda e: started.problems.append(e.text))
        yield started


@pytest.fixture
def play(driver, tmp_path):
    """Open a player. The test also fails if its script does, or if it loads anything."""

    def play(found, size=(1200, 800)):
        found.save(tmp_path / "player.html")
        return Player(driver, tmp_path / "player.html", size)

    driver.problems.clear()
    yield play
    driver.execute_script("return document.fullscreenElement && document.exitFullscreen()")
    assert driver.problems == []
    assert driver.execute_script("return performance.getEntriesByType('resource')") == []
