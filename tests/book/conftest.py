"""Fixtures that serve the built site on localhost and open it in Chromium."""

import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

SITE_DIRECTORY = Path(__file__).parents[2] / "_build" / "html"


class SilentRequestHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        message = "browser tests require chromium on PATH"
        if os.environ.get("CI"):
            pytest.fail(message)
        pytest.skip(message)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def site_url():
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SilentRequestHandler, directory=SITE_DIRECTORY)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def mobile_page(browser, site_url):
    """A 360-pixel page. Script errors, external requests and HTTP errors fail the test."""
    errors = []

    def block_request(route):
        errors.append(route.request.url)
        route.abort()

    def record_http_error(response):
        if response.status >= 400:
            errors.append(response.url)

    page = browser.new_page(viewport={"width": 360, "height": 800})
    page.route(lambda url: not url.startswith(site_url), block_request)
    page.on("response", record_http_error)
    page.on("pageerror", lambda error: errors.append(error.message))
    yield page
    page.close()
    assert not errors
