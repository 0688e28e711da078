"""Debian's Chromium, headless."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.command import program


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield (browser := playwright.chromium.launch(executable_path=program("chromium")))
        browser.close()
