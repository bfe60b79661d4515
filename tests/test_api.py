"""The API page and the docstrings of its names: they are complete, and their examples run."""

import doctest
import importlib
import inspect
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

PAGE = (Path(__file__).parents[1] / "docs/api.md").read_text(encoding="utf-8")


def public_names():
    """In a table's first cell, a name without a module has that of the name before it."""
    for cell in re.findall(r"^\| (`\w+\..*?) \|", PAGE, re.MULTILINE):
        for dotted in re.findall(r"`([\w.*]+)`", cell):
            path, _, name = dotted.rpartition(".")
            if path:
                module = importlib.import_module(f"bearing_tf.{path}")
            starred = (each for each in dir(module) if each.startswith(name[:-1]))
            for each in starred if name.endswith("*") else [name]:
                yield each, getattr(module, each)


NAMES = list(public_names())
CALLABLES = [pytest.param(each, id=name) for name, each in NAMES if callable(each)]


def run_examples(text, name, given):
    examples = doctest.DocTestParser().get_doctest(text, given, name, name, 0)
    with plt.rc_context():
        failed, _ = doctest.DocTestRunner().run(examples, clear_globs=False)
    plt.close("all")
    assert examples.examples
    assert not failed
    return examples.globs


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("api"))
        return run_examples(PAGE.replace("```", "\n```"), "api.md", {})


@pytest.mark.parametrize("public", CALLABLES)
def test_a_docstring_names_every_argument_and_its_example_runs(
    public, objects, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(public)
    described = set(re.findall(r"\w+", text.partition(">>>")[0]))
    assert set(inspect.signature(public).parameters) - described <= {"kwargs"}
    # Each paper has its own `Settings`.
    paper = "rul.training" if "rul" in public.__module__ else "diagnosis.classifier"
    settings = {"Settings": importlib.import_module(f"bearing_tf.{paper}").Settings}
    run_examples(text, public.__name__, objects | dict(NAMES) | settings)
