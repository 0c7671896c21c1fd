"""A player in a browser, as a person would use it."""

import re

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

# The size on the screen of the smallest text that can be seen.
SMALLEST_TEXT = """
return Math.min(...[...document.querySelectorAll(arguments[0])]
  .filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.data?.trim()))
  .map((e) => parseFloat(getComputedStyle(e).fontSize) * (e.getScreenCTM?.().a ?? 1)))
"""
# Whether nothing cuts off or covers any corner of each element.
IN_SIGHT = """
const all = [...document.querySelectorAll(arguments[0])].filter((e) => e.checkVisibility());
return all.length > 0 && all.every((e) => {
  const inner = e.getBoundingClientRect();
  return [e.closest("#stage, #details, header, nav"), document.body].every((around) => {
    const outer = around.getBoundingClientRect();
    return inner.left >= outer.left - 1 && inner.right <= outer.right + 1
      && inner.top >= outer.top - 1 && inner.bottom <= outer.bottom + 1;
  });
});
"""


class Player:
    def __init__(self, driver, path, size):
        self.driver, self.run = driver, driver.execute_script
        viewport = dict(zip(["width", "height"], size))
        driver.browsing_context.set_viewport(driver.current_window_handle, viewport=viewport)
        driver.get(path.as_uri())
        self.wait("return document.querySelector('#heading').textContent")

    def wait(self, script):
        WebDriverWait(self.driver, 30, poll_frequency=0.02).until(lambda _: self.run(script))

    def settle(self):
        """Let the page see a change of size."""
        twice = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        self.driver.execute_async_script(twice)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.run(script, selector)

    def text(self, selector):
        (found,) = self.texts(selector)
        return found

    def click(self, selector):
        self.find(selector).click()

    def press(self, *keys, shift=False):
        actions = ActionChains(self.driver)
        if shift:
            actions.key_down(Keys.SHIFT).send_keys(*keys).key_up(Keys.SHIFT).perform()
        else:
            actions.send_keys(*keys).perform()

    def touch(self, *strokes):
        """Draw each stroke, from one point to another, with a finger of its own, all at once."""
        actions = ActionBuilder(self.driver)
        for i, (start, end) in enumerate(strokes):
            finger = actions.add_pointer_input("touch", f"finger{i}")
            finger.create_pointer_move(0, *start)
            finger.create_pointer_down(button=0)
            finger.create_pointer_move(50, *end)
            finger.create_pointer_up(0)
        actions.perform()

    @property
    def frame(self):
        return self.run("return document.querySelector('#slider').valueAsNumber")

    def go(self, phase, number=0):
        """Go to a step of a phase, without moving the focus."""
        script = """
            document.getElementById(`phase-${arguments[0]}`).click();
            const slider = document.getElementById("slider");
            slider.valueAsNumber += arguments[1];
            slider.dispatchEvent(new Event("input"));
        """
        self.run(script, phase, number)

    def at_every_frame(self, expression):
        """Step from here to the end, and list what the JavaScript `expression` is each time."""
        return self.run(f"""
            const [slider, seen] = [document.getElementById("slider"), []];
            while (true) {{
              seen.push((() => {{ {expression} }}).apply());
              if (slider.value === slider.max) return seen;
              document.getElementById("next").click();
            }}
        """)

    def focused(self):
        return self.run("const e = document.activeElement; return e.ariaLabel ?? e.textContent")

    def gauge(self, title):
        """A box's value, its slope, and how far along that slope is."""
        row = f"{box(title)} .row"
        stage = re.search("waiting|partial|final", self.find(row).get_attribute("class"))[0]
        return *self.texts(f"{row} .value, {row} .slope"), stage

    def place(self, selector):
        script = "return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()"
        return self.run(script, selector)

    def in_sight(self, selector):
        return self.run(IN_SIGHT, selector)

    def smallest_text(self, selector="body *"):
        return self.run(SMALLEST_TEXT, selector)


def box(title):
    return f'.box[aria-label="{title}"]'


def number(text):
    return float(text.replace("−", "-"))
