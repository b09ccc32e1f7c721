"""Headless Chromium, for the tests of the page and of the Perfetto export."""

import shutil

import pytest
from playwright.sync_api import sync_playwright
from support import RECORDED, ROOT

RECORDED_RUNS = {
    run.name: run for folder in (RECORDED, ROOT / "tests/recorded") for run in folder.glob("*/")
}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield chromium
        chromium.close()


def copy_of(name, folder):
    """Reading a run can add to its resolved.json, so the tests read copies."""
    return shutil.copytree(RECORDED_RUNS[name], folder / name)
