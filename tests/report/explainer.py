"""Working the explainer as a visitor does, and reading back what it shows."""

import re
from urllib.request import urlopen

import numpy as np
from PIL import Image

BOARD = np.array([480, 360])
_FRAMES = {"line": (42, (30, 268)), "cloud": (40, BOARD / 2), "shape": (1, (0.5, 0.5))}  # each step's unit and origin


class Step:
    """One of the five steps, worked by mouse or by touch in its own coordinates."""

    def __init__(self, page, name, touch=None):
        self.page, self.touch, self.section = page, touch, page.locator(f"#{name}")
        self.unit, self.origin = _FRAMES.get(name, (80, BOARD / 2))
        self.board = self.section.locator("svg")

    def drag(self, *points):
        """Press at the first point, move through any others, and let go."""
        self.board.evaluate("(board) => board.scrollIntoView({ block: 'center' })")
        box = self.board.bounding_box()
        places = (np.array(points) * self.unit + self.origin) * box["width"] / BOARD[0] + [box["x"], box["y"]]
        for index, (x, y) in enumerate(places.tolist()):
            if self.touch:
                self._finger("touchMove" if index else "touchStart", {"x": x, "y": y})
            else:
                self.page.mouse.move(x, y)
                if not index:
                    self.page.mouse.down()
        self._finger("touchEnd") if self.touch else self.page.mouse.up()

    def _finger(self, kind, *points):
        self.touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": list(points)})

    def press(self, name):
        self.section.get_by_role("button", name=name).press("Enter")

    def take(self, tool):
        self.section.get_by_role("radio", name=tool).press("Space")

    def type_matrix(self, matrix):
        for name, value in zip("abcd", np.ravel(matrix), strict=True):
            self.section.locator(f"[name={name}]").fill(str(value))

    def matrix(self):
        values = self.section.locator("[type=number]").evaluate_all("(all) => all.map((box) => box.valueAsNumber)")
        return np.reshape(values, (2, 2))

    def text(self, name="verdict"):
        return self.section.locator(f"[data-shows={name}]").first.text_content()

    def numbers(self, *names):
        text = " ".join(map(self.text, names)).replace("−", "-")
        return [float(number.replace(",", "")) for number in re.findall(r"-?\d(?:,?\d)*\.?\d*", text)]

    def circles(self, selector):
        places = self.board.locator(selector).evaluate_all(
            "(all) => all.map(({ cx, cy }) => [cx.baseVal.value, cy.baseVal.value])"
        )
        return (np.reshape(places, (-1, 2)) - self.origin) / self.unit

    def corners(self, selector):
        """Return the points of the first line that is drawn with these classes."""
        places = re.split("[ ,]", self.board.locator(f"polyline{selector}").first.get_attribute("points"))
        return (np.array(places, float).reshape(-1, 2) - self.origin) / self.unit

    def mask(self):
        url = self.section.locator(".mask").evaluate("(canvas) => canvas.toDataURL()")
        return np.array(Image.open(urlopen(url)))[..., 3] > 0

    def drop(self, path):
        """Drag a file in from outside the browser, and wait for the page's answer."""
        self.board.scroll_into_view_if_needed()
        box, browser = self.board.bounding_box(), self.page.context.new_cdp_session(self.page)
        self.section.locator(".verdict").evaluate("(verdict) => verdict.replaceChildren()")
        data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            browser.send("Input.dispatchDragEvent", {"type": kind, "x": box["x"] + 9, "y": box["y"] + 9, "data": data})
        self.section.locator(".verdict:not(:empty)").wait_for()
