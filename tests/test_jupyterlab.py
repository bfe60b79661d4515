"""A notebook in a real browser. It needs `pip install playwright jupyterlab`, and Chromium on PATH."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def address(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "notebooks/01_bearing_signals.ipynb", tmp_path)
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--expose-app-in-browser",
        "--LabApp.news_url=",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    own = {name: str(tmp_path / "own") for name in ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR")}
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(
        command, cwd=tmp_path, env=os.environ | own | {"BEARING_TF_SIMULATED": "1"}
    ) as server:
        try:
            for _ in range(600):
                if pages := list(tmp_path.glob("own/jpserver-*-open.html")):
                    break
                time.sleep(0.1)
            yield pages[0].as_uri()
        finally:
            server.terminate()


def test_run_all_then_a_slider_changes_the_figure(address, tmp_path):
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=CHROMIUM, args=QUIET).new_page()
        page.set_default_timeout(120_000)
        page.set_viewport_size({"width": 1300, "height": 2600})
        page.goto(address)
        page.get_by_text("01_bearing_signals.ipynb").first.dblclick()
        page.get_by_text("| Idle").wait_for()
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        cell = page.locator(".jp-Cell", has_text="course.explore")
        page.evaluate("jupyterapp.shell.currentWidget.content.scrollToItem(5)")
        picture = cell.locator(".jp-OutputArea img")
        cell.locator(".noUi-handle").wait_for()
        before = picture.get_attribute("src")
        cell.locator(".noUi-base").click(position={"x": 3, "y": 2})
        playwright.expect(picture).not_to_have_attribute("src", before, timeout=60_000)
        page.screenshot(path=tmp_path / "after.png")
        assert not page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count()
