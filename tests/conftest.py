import os
import shutil
from importlib.util import find_spec

import pytest
from hypothesis import settings

from belated import BelatedError

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") and "shared/data" not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Skip what needs Ray where it is missing, the docs' examples included."""
    try:
        return (yield)
    except BelatedError as error:
        if "'ray' extra" in str(error) and not find_spec("ray"):
            pytest.skip("needs Ray")
        raise


@pytest.fixture(scope="module")  # Playwright keeps an event loop running, which others would meet
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=QUIET_CHROMIUM) as browser,
    ):
        yield browser


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()
