"""A notebook in a real browser. It needs the extra `browser`, and Chromium on PATH."""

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
PIXELS = """async image => {
    await image.decode();
    const canvas = Object.assign(document.createElement("canvas"), {width: 800, height: 300});
    canvas.getContext("2d").drawImage(image, 0, 0);
    return canvas.toDataURL();
}"""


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


def run(page, command):
    page.evaluate("name => jupyterapp.commands.execute(name)", command)


def slide_and_see(page, key):
    """Move a slider to one end, and return its value and the figure that it then draws."""
    cell = page.locator(".jp-Cell", has_text="course.explore")
    picture = cell.locator("img.widget-image")
    before = picture.get_attribute("src")
    cell.locator(".noUi-handle").press(key)
    playwright.expect(picture).not_to_have_attribute("src", before, timeout=60_000)
    return cell.locator(".widget-readout").inner_text(), page.evaluate(
        PIXELS, picture.element_handle()
    )


def test_a_student_runs_all_answers_wrongly_slides_and_reloads(address):
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=CHROMIUM, args=QUIET).new_page()
        page.set_default_timeout(60_000)
        page.set_viewport_size({"width": 1300, "height": 9000})  # so that every cell is drawn
        page.goto(address)
        page.get_by_text("01_bearing_signals.ipynb").first.dblclick()
        page.get_by_text("| Idle").wait_for()
        run(page, "notebook:run-all-cells")
        playwright.expect(page.get_by_text("Not answered yet")).to_have_count(3, timeout=60_000)
        visible = page.locator(".jp-Notebook").inner_text()
        assert not [each for each in ("154.3", "1650 / 60", "0.0236", "np.sqrt") if each in visible]

        exercise = page.locator(".jp-Cell", has_text='"01.1")').first
        for typed, expected in (
            ('course.check(9258.7, "01.1")', "That is for a minute"),
            ('course.solution("01.1")', "1650 / 60"),
        ):
            exercise.locator(".cm-content").fill(typed)
            run(page, "notebook:run-cell")
            exercise.locator(".jp-OutputArea", has_text=expected).wait_for()
        assert not page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count()

        slow = slide_and_see(page, "Home")
        run(page, "docmanager:save")
        page.goto(page.url.partition("?")[0])
        fast = slide_and_see(page, "End")
        assert fast[0] != slow[0]
        assert fast[1] != slow[1]
        assert slide_and_see(page, "Home") == slow
