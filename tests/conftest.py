import gc
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Seeded, and without deadlines: an example may have to wait for a kernel to compile.
settings.register_profile(
    "offbeat",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("brief", settings.get_profile("offbeat"), max_examples=12)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "offbeat"))

# Under xdist each core has a worker, so these libraries' pools would only spin against each other.
# offbeat's own threads are not affected. This must come before the libraries are imported.
if "PYTEST_XDIST_WORKER" in os.environ:
    for pool in ("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(pool, "1")

gc.set_threshold(100_000)  # as the command does: most objects are freed without the collector


def pytest_collection_finish():
    """The libraries and the tests last the whole run, so the collector need not go through them."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def public():
    """The folder of public data sets."""
    folder = os.environ.get("OFFBEAT_DATA")
    if not folder:
        pytest.skip("OFFBEAT_DATA does not name the folder of public data")
    return Path(folder)


# Chromium would otherwise call its maker as it starts.
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="browser tests need Playwright")
    # The shell has the same engine, and builds no window with its toolbars for each page.
    chromium = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if chromium is None:
        pytest.skip("browser tests need chromium-headless-shell or chromium on PATH")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser, tmp_path):
    """Open findings, or their report. The test fails if it logs, throws or requests anything."""
    problems, contexts = [], []

    def visit(found, width=1200, **settings):
        path = found
        if not isinstance(found, Path):
            found.save(path := tmp_path / f"report-{len(contexts)}.html")
        viewport = {"width": width, "height": 800}
        contexts.append(browser.new_context(viewport=viewport, offline=True, **settings))
        page = contexts[-1].new_page()
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("request", lambda sent: sent.url == path.as_uri() or problems.append(sent.url))
        page.goto(path.as_uri())
        return page

    yield visit
    for context in contexts:
        context.close()
    assert problems == []
