"""Notebooks run to the end with other settings. These tests need the real recordings."""

import json
import os
from pathlib import Path

import nbclient
import nbformat
import pytest

from bearing_tf import course
from bearing_tf.storage import data_folder

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.environ["BEARING_TF_SIMULATED"] == "1", reason="needs real data"),
]


@pytest.fixture(autouse=True)
def own_folders():
    """These tests do use the user's data."""


def shown_with(number, settings, folder):
    path = next(Path(__file__).parents[1].glob(f"notebooks/{number}*.ipynb"))
    notebook = nbformat.read(path, 4)
    (cell,) = (each for each in notebook.cells if "parameters" in each.metadata.get("tags", []))
    cell.source = cell.source.replace("course.check_settings", f"{settings}\ncourse.check_settings")
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for each in notebook.cells for output in each.get("outputs", [])]
    shown = json.dumps(
        [each.get("text") or each["data"].get("text/plain") for each in outputs], ensure_ascii=False
    )
    assert "retracing" not in shown
    return shown


@pytest.mark.parametrize(
    ("number", "settings"),
    [
        ("primer", "learning_rate = 50"),
        ("00", "true_onset_s = 2400"),
        ("04", "bearing = '3_2'; lambda_adaptation = 0"),
        ("05", "seed = 42; bearing = '2_3'"),
        ("06", "load_hp = 3; lam = 0"),
        ("07", "source_hp = 3; target_hp = 0; shots = 1"),
        ("08", "held_out_hp = 0; held_out_size = '0.014'"),
        ("09", "bearing = '1_3'"),
    ],
)
def test_other_settings_run_to_the_end_and_tick_no_claim(number, settings, tmp_path):
    shown = shown_with(number, settings, tmp_path)
    assert shown.count("The text describes the default settings") == 1
    assert "✓" not in shown
    assert "Empty DataFrame" not in shown


def test_a_source_bearing_as_the_target_gets_a_sentence(tmp_path):
    with pytest.raises(nbclient.exceptions.CellExecutionError, match="are the sources"):
        shown_with("04", "bearing = '1_4'", tmp_path)


def test_notebook_10_on_mfpt_as_a_readers_own_files(tmp_path, monkeypatch):
    """The `bearing_id`s are made up, so that there are folds; one label is no verdict's name."""
    files = sorted((data_folder() / "mfpt").rglob("*.mat"))
    rows = [f"{path},{path.name[:5]},{path.parent.name} {path.name[:5]}" for path in files[3:]]
    rows += [f"{files[2]},pitted,other"]
    (tmp_path / "mine.csv").write_text(
        "\n".join(["file,label,bearing_id", f"{files[1]},inner,X", *rows])
    )
    monkeypatch.setenv("BEARING_TF_DATA", str(tmp_path / "none"))
    settings = (
        f"path = {str(files[0])!r}; baseline = {str(files[1])!r}; manifest = 'mine.csv'\n"
        "shaft_rpm = 1500; bearing = (3.245, 4.755, 2.5564, 0.4056); model_path = 'mine.keras'"
    )
    shown = shown_with("10", settings, tmp_path)
    assert "inner: Impacts repeat" in shown
    assert "The baseline itself shows a defect" in shown
    assert "Only the labels healthy" in shown
    assert "12 of the 13 labelled recordings" in shown
    assert "SIMULATED" not in shown
    assert "✓" not in shown
    assert (tmp_path / "mine.keras").exists()


def test_notebook_10_skips_what_it_has_no_files_or_bearings_for(tmp_path):
    path, _, baseline = course.example_files(tmp_path)
    (tmp_path / "mine.csv").write_text(
        f"file,label,bearing_id\n{path.name},inner,A\n{baseline.name},healthy,"
    )
    shown = shown_with("10", "manifest = 'mine.csv'", tmp_path)
    assert "no `bearing_id`" in shown
    assert "No comparison" in shown
    assert "Impacts repeat" not in shown
    assert not list(tmp_path.glob("*.keras"))
