import os
import shutil
import signal
from pathlib import Path

import pytest


@pytest.fixture
def data():
    """The folder of real videos and image sets."""
    return Path(os.environ.get("EIGENLENS_DATA") or pytest.skip("EIGENLENS_DATA is not set"))


@pytest.fixture
def page():
    """A page in the system's Chromium."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or pytest.skip("chromium is not on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet).new_page()


@pytest.fixture(autouse=True, scope="session")
def _ctrl_c_works():
    """A shell starts background jobs with Ctrl-C ignored, which the commands that tests start would inherit."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
