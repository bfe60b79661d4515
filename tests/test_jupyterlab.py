"""A notebook in a real browser. It needs the extra `browser`, and Chromium on PATH."""

import json
import os
import posixpath
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
ROOT = Path(__file__).parents[1]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PIXELS = """async image => {
    await image.decode();
    const canvas = Object.assign(document.createElement("canvas"), {width: 800, height: 300});
    canvas.getContext("2d").drawImage(image, 0, 0);
    return canvas.toDataURL();
}"""


@pytest.fixture
def page(tmp_path):
    """JupyterLab in a copy of the repository, started by the README's own command."""
    for name in ("notebooks", "docs"):
        shutil.copytree(ROOT / name, tmp_path / name)
    (line,) = re.findall(
        r"^jupyter lab (.*)", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE
    )
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--expose-app-in-browser",
        "--LabApp.news_url=",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    settings = tmp_path / "own/lab/user-settings/@jupyterlab/notebook-extension"
    settings.mkdir(parents=True)
    # So that cells outside the window are drawn too.
    (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}')
    own = {name: str(tmp_path / "own") for name in ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR")}
    command = [sys.executable, "-m", "jupyterlab", *line.split(), *options]
    environment = os.environ | own | {"BEARING_TF_SIMULATED": "1"}
    with (
        subprocess.Popen(command, cwd=tmp_path, env=environment) as server,
        playwright.sync_playwright() as driver,
    ):
        try:
            page = driver.chromium.launch(executable_path=CHROMIUM, args=QUIET).new_page()
            page.set_default_timeout(60_000)
            for _ in range(600):
                if starts := list(tmp_path.glob("own/jpserver-file-to-run-*-open.html")):
                    break
                time.sleep(0.1)
            page.goto(starts[0].as_uri())
            page.get_by_text("| Idle").wait_for()
            yield page
        finally:
            server.terminate()


def wait_until_shown(page, path):
    page.wait_for_function(
        "path => jupyterapp.shell.currentWidget?.context?.path == path", arg=path
    )


def open_notebook(page, path, with_kernel=True):
    options = {
        "path": path,
        "kernelPreference": {"shouldStart": with_kernel, "canStart": with_kernel},
    }
    page.evaluate(
        "async options => { await jupyterapp.commands.execute('docmanager:open', options) }",
        options,
    )
    wait_until_shown(page, path)


def run(page, command):
    page.evaluate("name => jupyterapp.commands.execute(name)", command)


def slide_and_see(page, key):
    """Move a slider to one end, and return its value and the figure that it then draws."""
    cell = page.locator(".jp-Cell", has_text="course.explore(")
    picture = cell.locator("img.widget-image")
    before = picture.get_attribute("src")
    cell.locator(".noUi-handle").press(key)
    playwright.expect(picture).not_to_have_attribute("src", before, timeout=60_000)
    return cell.locator(".widget-readout").inner_text(), page.evaluate(
        PIXELS, picture.element_handle()
    )


def local_links():
    """Each target, with one notebook that links to it. They share a folder, so one will do."""
    notebooks = {}
    for path in sorted(ROOT.glob("notebooks/*.ipynb"), reverse=True):
        cells = json.loads(path.read_text("utf-8"))["cells"]
        text = "".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
        notebooks |= dict.fromkeys(re.findall(r"\]\((?!https:)(.*?)\)", text), path.name)
    return notebooks


def follow(page, links):
    for link, name in sorted(links.items(), key=lambda each: each[1]):
        open_notebook(page, f"notebooks/{name}", with_kernel=False)
        target = posixpath.normpath(f"notebooks/{link}")
        shown = page.evaluate("jupyterapp.shell.currentWidget.id")
        page.locator(f"[id='{shown}'] a[href*='/{target}']").first.click()
        wait_until_shown(page, target)
    assert not page.get_by_text("Cannot open").count()


def test_a_student_runs_all_answers_wrongly_slides_reopens_and_follows_links(page):
    wait_until_shown(page, "notebooks/00_quick_tour.ipynb")
    open_notebook(page, "notebooks/01_bearing_signals.ipynb")
    page.wait_for_function(
        "jupyterapp.shell.currentWidget.sessionContext.session?.kernel?.status == 'idle'"
    )
    notebook = page.locator(".jp-NotebookPanel", has_text="01 · What")
    run(page, "notebook:clear-all-cell-outputs")
    run(page, "notebook:run-all-cells")
    playwright.expect(notebook.get_by_text("Not answered yet")).to_have_count(3, timeout=60_000)
    visible = notebook.inner_text()
    assert not [each for each in ("154.3", "1650 / 60", "0.0236", "np.sqrt") if each in visible]

    exercise = notebook.locator(".jp-Cell", has_text='"01.1")').first
    for typed, expected in (
        ('course.check(9258.7, "01.1")', "That is for a minute"),
        ('course.solution("01.1")', "1650 / 60"),
    ):
        exercise.locator(".cm-content").fill(typed)
        run(page, "notebook:run-cell")
        exercise.locator(".jp-OutputArea", has_text=expected).wait_for()
    assert not page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count()

    slow = slide_and_see(page, "Home")
    playwright.expect(page.locator(".still-picture")).to_be_hidden()
    run(page, "docmanager:save")
    page.goto(page.url.partition("?")[0])
    fast = slide_and_see(page, "End")
    assert fast[0] != slow[0]
    assert fast[1] != slow[1]
    assert slide_and_see(page, "Home") == slow

    # The next day, the kernel that drew the sliders is gone.
    run(page, "docmanager:save")
    page.evaluate(
        "() => jupyterapp.serviceManager.sessions.stopIfNeeded('notebooks/01_bearing_signals.ipynb')"
    )
    page.goto(page.url.partition("?")[0])
    error = page.get_by_text("model not found")
    error.wait_for(state="attached")
    playwright.expect(error).to_be_hidden()
    playwright.expect(page.locator(".still-picture")).to_be_visible()

    links = local_links()
    follow(
        page, {each: links[each] for each in ("../docs/glossary.md", "01_bearing_signals.ipynb")}
    )


@pytest.mark.slow
def test_every_link_opens_its_target(page):
    follow(page, local_links())
