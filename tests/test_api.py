"""The API page and the docstrings: they are complete, and each example runs as it stands."""

import ast
import doctest
import importlib
import inspect
import json
import pkgutil
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import bearing_tf

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/api.md").read_text(encoding="utf-8")


def documented():
    """In a table's first cell, a name without a module has that of the name before it."""
    for cell in re.findall(r"^\| (`\w+\..*?) \|", PAGE, re.MULTILINE):
        for dotted in re.findall(r"`([\w.*]+)`", cell):
            path, _, name = dotted.rpartition(".")
            if path:
                module = importlib.import_module(f"bearing_tf.{path}")
            starred = (each for each in dir(module) if each.startswith(name[:-1]))
            for each in starred if name.endswith("*") else [name]:
                yield f"{module.__name__}.{each}", getattr(module, each)


def examples():
    for found in pkgutil.walk_packages(bearing_tf.__path__, "bearing_tf."):
        if not found.name.endswith("__main__"):
            finder = doctest.DocTestFinder()
            yield from finder.find(importlib.import_module(found.name), globs={})


NAMES = dict(documented())
EXAMPLES = [each for each in examples() if each.examples]
EXAMPLES.append(
    doctest.DocTestParser().get_doctest(PAGE.replace("```", "\n```"), {}, "page", "", 0)
)


@pytest.mark.parametrize(
    "example", EXAMPLES, ids=lambda each: each.name.removeprefix("bearing_tf.")
)
def test_an_example_runs_when_pasted(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with plt.rc_context():
        failed, _ = doctest.DocTestRunner().run(example)
    plt.close("all")
    assert not failed


def test_a_documented_name_has_an_example_and_describes_every_argument():
    for name, public in NAMES.items():
        if callable(public) and not name.startswith("bearing_tf.course"):
            description, marker, _ = inspect.getdoc(public).partition(">>>")
            arguments = [] if name.endswith("Error") else inspect.signature(public).parameters
            assert marker, name
            assert set(arguments) - set(re.findall(r"\w+", description)) <= {"kwargs"}, name


@pytest.mark.parametrize("package", ["layers", "rul", "diagnosis", "experiments"])
def test_all_that_a_package_exports_is_documented(package):
    module = importlib.import_module(f"bearing_tf.{package}")
    exported = getattr(module, "__all__", None) or [
        n for n in dir(module) if callable(getattr(module, n))
    ]
    assert {f"{module.__name__}.{name}" for name in exported} <= set(NAMES)


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_uses_only_documented_names(path):
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    used = {f"bearing_tf.{each}" for each in re.findall(r"\b(?:plots|course)\.\w+", code)}
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("bearing_tf"):
            used |= {f"{node.module}.{alias.name}" for alias in node.names}
    assert used - set(NAMES) <= {"bearing_tf.plots", "bearing_tf.course"}


@pytest.mark.parametrize(
    "names",
    [
        "rul.onset: train_onset_detector find_onset label_runs",
        "rul.training: Settings train_tr_cnn predict_rul",
        "rul.tr_cnn: build_network TransferRegression",
        "rul.labels: Problem relative_rul gate",
        "rul.scores: mse_scores phm_score",
        "rul.schedules: Schedule network_input batches",
        "diagnosis.envelope: diagnose diagnose_channels",
        "diagnosis.splits: split_in_time split_by_bearing cut_windows leaked_share Cut",
        "diagnosis.turns: TurnCut",
        "diagnosis.frames: to_frames",
        "diagnosis.classifier: Settings evaluate predict_proba classes_of",
        "diagnosis.training: train_classifier fine_tune",
        "diagnosis.adaptation: adapt reestimate_statistics domain_distance",
        "diagnosis.own_data: train_on classify sklearn_classifier",
        "experiments.rul: Case load_cases compare METHODS",
        "experiments.diagnosis: load_domains transfer",
        "experiments.judge_cases: load_rigs",
        "layers.facts: save_model load_model",
    ],
    ids=lambda names: names.partition(":")[0],
)
def test_a_name_stays_in_the_module_where_a_release_documented_it(names):
    path, _, names = names.partition(":")
    module = importlib.import_module(f"bearing_tf.{path}")
    for name in names.split():
        assert getattr(module, name) is NAMES[f"bearing_tf.{path.partition('.')[0]}.{name}"]
