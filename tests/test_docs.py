import ast
import re
import runpy
import shutil
from pathlib import Path

import pytest

from bearing_tf.experiments import diagnosis, rul
from bearing_tf.experiments.rul_tuning import best_candidates
from bearing_tf.experiments.tables import TABLES
from bearing_tf.results import FOLDER, load_results
from bearing_tf.rul.training import Settings

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def test_the_pages_hold_the_stored_figures_and_a_changed_digit_is_found(tmp_path):
    script = runpy.run_path(str(ROOT / "docs/make_results.py"))
    assert not script["update"](ROOT, check=True), "run `python docs/make_results.py`"
    text = "".join(page.read_text("utf-8") for page in PAGES)
    assert {place[2] for place in script["PLACE"].finditer(text)} == set(script["BLOCKS"])

    page = Path(shutil.copy(ROOT / "README.md", tmp_path))
    right = page.read_text("utf-8")
    page.write_text(right.replace("a mean error of 0.0", "a mean error of 0.1"), "utf-8")
    assert (
        script["update"](tmp_path, check=True) == script["update"](tmp_path, check=False) == [page]
    )
    assert page.read_text("utf-8") == right


def test_every_link_in_the_pages_reaches_its_file_and_heading():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
                assert anchor in anchors, f"{page.name} links to {file}#{anchor}"


def test_every_stored_table_has_its_command():
    stored = {path.stem for path in FOLDER.glob("*.csv") if not path.stem.startswith("paper-")}
    assert stored == set(TABLES)


def test_the_networks_defaults_are_the_tuning_tables_best():
    best = best_candidates(load_results("rul-tuning"))
    for method, changes in (("tr-cnn", {}), ("cnn", rul.plain_cnn.keywords)):
        for name, value in ast.literal_eval(best[method]).items():
            assert value if name == "shrinkage" else getattr(Settings(**changes), name) == value
    losses = load_results("diagnosis-tuning").query("front_end == 'raw'")
    for method, by_rate in losses.pivot_table("loss", "method", "learning_rate").iterrows():
        assert diagnosis.tuned(method, "raw").learning_rate == pytest.approx(by_rate.idxmin())
