import os
import shutil

import pytest
from browser import chromium
from playwright.sync_api import expect
from studios import serving, visiting

os.environ.setdefault("GROUSER_STUDIO_SPARE", "0")  # Each server would leave one that no test uses.
expect.set_options(timeout=120_000)  # ms; only a failure waits this long


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    """One server for a module's tests, on a folder that starts empty."""
    with serving(tmp_path_factory.mktemp("studio")) as served:
        yield served


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, studio):
    """The home view. `page.goto(f"{studio.origin}/#/vehicle/a.toml")` leads on."""
    with visiting(browser, studio) as opened:
        yield opened
