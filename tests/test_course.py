"""The course as a student meets it: its form, its settings, its claims and its first cell."""

import json
import re
from pathlib import Path

import pytest

from bearing_tf import course, datasets
from bearing_tf.course import claims, opening
from bearing_tf.course.key import KEY, Code
from bearing_tf.course.settings import SETTINGS

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))


@pytest.fixture(autouse=True)
def as_in_a_new_kernel(monkeypatch):
    monkeypatch.setattr(claims, "on_default_settings", True)
    monkeypatch.setattr(claims, "on_stand_ins", False)


def text_of(path, kind):
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == kind)


def defaults(notebook):
    return {name: setting.default for name, setting in SETTINGS[notebook].items()}


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_the_form_of_a_notebook(path):
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    code_cells = [cell for cell in cells if cell["cell_type"] == "code"]
    code = text_of(path, "code")
    assert not re.search(r"\bassert\b|course\.solution", code)
    assert "course.claim" in code
    settings = [
        at for at, c in enumerate(code_cells) if "parameters" in c["metadata"].get("tags", [])
    ]
    assert settings == [1]
    assert all(cell["execution_count"] for cell in code_cells)  # or nbval would skip it

    asked = re.findall(r'course\.check\(\w+, "(.*)"\)', code)
    assert asked == [name for name in KEY if name.startswith(path.stem.split("_")[0])]
    assert any(isinstance(KEY[name], Code) for name in asked)
    outputs = json.dumps([cell["outputs"] for cell in code_cells])
    assert not re.search(
        r"SIMULATED stand-ins|differs from the text|NaN<|widget-view|Right\.", outputs
    )

    assert not re.search(r"The text describes the default|Warning:", outputs)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_link_names_a_whole_file_that_exists(path):
    """JupyterLab, GitHub and Sphinx each spell a heading's anchor in their own way."""
    for link in re.findall(r"\]\((?!https:)(.*?)\)", text_of(path, "markdown")):
        assert (path.parent / link).is_file(), link


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebooks_settings_are_the_defaults_that_its_text_describes(path, capsys):
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    (cell,) = (each for each in cells if "parameters" in each["metadata"].get("tags", []))
    source = "".join(cell["source"])
    assert f'course.check_settings("{path.stem.partition("_")[0]}", globals())' in source
    exec(source, {"course": course})
    assert not capsys.readouterr().out


@pytest.mark.parametrize(
    ("notebook", "changes", "sentence"),
    [
        ("04", {"bearing": "1_4"}, "are the sources"),
        ("04", {"bearing": 21}, "`bearing` is 21, but it must be one of '1_1'"),
        ("04", {"lambda_adaptation": float("nan")}, "a number from 0 to 100"),
        ("03", {"bearings": ["1_4", "1_4"]}, "2 different values"),
        ("07", {"shots": 2.5}, "a whole number from 1 to 120"),
        ("07", {"target_hp": 1}, "different loads"),
    ],
)
def test_a_setting_out_of_range_gets_a_sentence(notebook, changes, sentence):
    with pytest.raises(opening.CannotRun, match=sentence):
        course.check_settings(notebook, defaults(notebook) | changes)


@pytest.fixture(scope="module")
def own_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    path, _, baseline = course.example_files(folder)
    path.rename(folder / "now.csv")
    baseline.rename(folder / "before.csv")
    manifests = {
        "empty": "file,label",
        "missing": "file\nnow.csv\ngone.csv",
        "speed": "file,rpm\nnow.csv,fast",
        "hertz": "file,rpm\nnow.csv,29.5",
        "baseline": "file,baseline\nnow.csv,gone.csv",
        "twice": "file,label,bearing_id\nnow.csv,inner,A\nnow.csv,inner,B",
        "unsure": "file,label\nnow.csv,Unsure",
        "short": "file,label,rpm\nnow.csv,inner,220",
    }
    for name, text in manifests.items():
        (folder / f"{name}.csv").write_text(text)
    (folder / "mine.keras").write_text("a user's model")
    return folder


@pytest.mark.parametrize(
    ("changes", "sentence"),
    [
        ({"bearing": "6309"}, "'6309' is not one of"),
        ({"bearing": None}, "a tuple of four orders"),
        ({"bearing": (3.58, 5.42, 2.36)}, "must be 4 number"),
        ({"bearing": (105.9, 159.9, 69.6, 11.8)}, "multiples of shaft speed"),
        ({"path": "gone.csv"}, "`path`.*gone.csv"),
        ({"path": "."}, "`path` cannot be used"),
        ({"path": ["now.csv"]}, "a path in quotes"),
        ({"path": "now.csv", "column": "Axial"}, "Axial"),
        ({"path": "now.csv", "sample_rate_hz": 48_000}, "`path` cannot be used"),
        ({"path": "now.csv", "baseline": "gone.csv"}, "`baseline`.*gone.csv"),
        ({"baseline": "before.csv"}, "needs a `path`"),
        ({"sample_rate_hz": -12_800}, "a number from 100"),
        ({"column": 1}, "need a `path`"),
        ({"shaft_rpm": 150}, "too short"),
        ({"manifest": "gone/list.csv"}, "`manifest`.*list.csv"),
        ({"manifest": "empty.csv"}, "lists no files"),
        ({"manifest": "missing.csv"}, "gone.csv"),
        ({"manifest": "speed.csv"}, "now.csv.*'fast'"),
        ({"manifest": "hertz.csv"}, "looks like a speed in Hz"),
        ({"manifest": "baseline.csv"}, "gone.csv"),
        ({"manifest": "twice.csv"}, "the same signal"),
        ({"manifest": "unsure.csv"}, "is no label"),
        ({"manifest": "short.csv"}, "now.csv.*revolutions"),
        ({"model_path": "mine.h5"}, "ends in .keras"),
        ({"model_path": 3}, "ends in .keras"),
        ({"model_path": "mine.keras"}, "exists already"),
        ({"model_path": "gone/new.keras"}, "nothing can be written"),
        ({"model_path": "now.csv/new.keras"}, "nothing can be written"),
    ],
    ids=str,
)
def test_a_bad_setting_of_notebook_10_gets_a_sentence(changes, sentence, own_files, monkeypatch):
    monkeypatch.chdir(own_files)
    with pytest.raises(opening.CannotRun, match=sentence) as stopped:
        course.check_settings("10", defaults("10") | changes)
    assert len(stopped.value._render_traceback_()) == 1


@pytest.mark.parametrize("bearing", ["SKF 6205-2RS", 6203, (3.585, 5.415, 2.357, 0.398)])
def test_notebook_10_takes_a_bearing_number_or_four_orders(bearing, own_files, monkeypatch):
    monkeypatch.chdir(own_files)
    before = set(own_files.iterdir())
    files = {"path": "now.csv", "baseline": Path("before.csv"), "manifest": "manifest.csv"}
    changes = files | {"bearing": bearing, "model_path": "new.keras"}
    course.check_settings("10", defaults("10") | changes)
    assert not claims.on_default_settings
    assert set(own_files.iterdir()) == before


def test_a_fixed_claim_is_shown_and_checked_only_at_the_defaults(capsys, monkeypatch):
    def claim():
        course.claim("The error", 0.25, below=0.035)
        course.claim("Its error", 0.25, below=("the CNN's", 0.1))
        return capsys.readouterr().out.splitlines()

    assert all("differs from the text" in line for line in claim())
    monkeypatch.setenv("PYTEST_CURRENT_TEST", "notebooks/a.ipynb::Cell 0 (setup)")
    with pytest.raises(AssertionError, match=r"The error is 0\.25, which is above 0\.035"):
        claim()
    with pytest.raises(AssertionError, match="cannot be compared"):
        course.claim("The error", float("nan"), above=0)

    course.check_settings("04", defaults("04") | {"bearing": "3_2"})
    assert "default settings (bearing = '2_1')" in capsys.readouterr().out
    assert claim() == ["The error is 0.25.", "Its error is 0.25, which is above the CNN's, 0.1."]


def test_a_claim_shows_enough_digits_to_bear_it_out(capsys):
    course.claim("The accuracy", 0.95004, above=0.95, unit="%")
    course.claim("The onset", 8240, below=8300, unit="s")
    assert capsys.readouterr().out.splitlines() == [
        "✓ The accuracy is 95.004%, which is above 95%.",
        "✓ The onset is 8,240 s, which is below 8,300 s.",
    ]


def test_with_no_data_the_first_cell_offers_both_ways(monkeypatch, capsys):
    monkeypatch.setattr(opening, "use_style", lambda: None)
    with pytest.raises(opening.CannotRun) as stopped:
        course.start("cwru", "pronostia", "hit_sm", simulated=False, keras=False)
    lines = stopped.value._render_traceback_()
    assert "cwru (150 MB) and pronostia (1.2 GB) and hit_sm" in lines[0]
    assert "download=True" in lines[2]
    assert "simulated=True" in lines[3]
    assert "real" not in capsys.readouterr().out

    fetched = []
    monkeypatch.setattr(datasets, "fetch", fetched.append)
    monkeypatch.setattr(opening, "_is_present", fetched.__contains__)
    assert not course.start("cwru", simulated=False, download=True, keras=False)
    assert course.start("cwru", simulated=True, keras=False)
    assert "describe the real results" in capsys.readouterr().out
