"""What every page must do in a browser: log nothing, stay offline, fit a phone, and work by keyboard."""

from contextlib import contextmanager

PHONE_WIDTH = 360

# Of a group of radio buttons, Tab visits one and the arrow keys the rest. A script's own controls show by their role.
_CONTROLS = """() => [...document.querySelectorAll(`
    a[href], button, select, textarea, summary, input:not([type=radio]), input[type=radio]:checked, video[controls],
    [tabindex="0"], [onclick], [role=button], [role=slider], [role=application], [role=checkbox], [role=link]
`)].filter((control) => control.checkVisibility({ visibilityProperty: true }) && !control.disabled)"""

_DESCRIBED = "(controls) => controls.map((control) => control.outerHTML.slice(0, 100))"
_UNNAMED = """(controls) => controls.filter((control) => !(
    control.labels?.length || control.matches("[aria-label], [aria-labelledby], [title], video, :has(img[alt])")
    || control.matches(":not(select, textarea)") && control.textContent.trim()
))"""
_MOST_STOPS = 8  # that Tab makes within one control, as in a video's buttons


@contextmanager
def checked(page, path, width=PHONE_WIDTH):
    """Open the page at `path` for the block to use, and hold it to the rules that all pages share."""
    trouble = []
    page.on("console", lambda message: trouble.append(f"logged {message.text}"))
    page.on("pageerror", lambda error: trouble.append(f"raised {error}"))
    page.on("request", lambda sent: sent.url.startswith(("file:", "data:", "blob:")) or trouble.append(sent.url))
    page.set_viewport_size({"width": width, "height": 900})
    page.goto(path.as_uri())
    assert not trouble, trouble
    _check_width(page, width)
    yield page
    _check_width(page, width)
    _check_keyboard(page)
    assert not trouble, trouble


def check_page(page, path):
    """Hold a page to those rules at a phone's width, without using it."""
    with checked(page, path):
        pass


def _check_width(page, width):
    needed = page.evaluate("document.documentElement.scrollWidth")
    assert needed <= width, f"the page is {needed} pixels wide on a screen of {width}"


def _check_keyboard(page):
    controls = page.evaluate_handle(_CONTROLS)
    unnamed = controls.evaluate_handle(_UNNAMED).evaluate(_DESCRIBED)
    assert not unnamed, f"controls without a name: {unnamed}"
    left = controls.evaluate_handle("""(controls) => {
        const left = new Set(controls);
        document.addEventListener("keyup", () => left.delete(document.activeElement));
        controls[0]?.focus();
        left.delete(document.activeElement);
        return left;
    }""")
    for _ in range(_MOST_STOPS * left.evaluate("(left) => left.size")):
        page.keyboard.press("Tab")
        if not left.evaluate("(left) => left.size"):
            break
    missed = left.evaluate_handle("(left) => [...left]").evaluate(_DESCRIBED)
    assert not missed, f"controls that Tab never reaches: {missed}"
