"""The shape of the library: who may import whom, and what an import costs or changes."""

import ast
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import bearing_tf
from bearing_tf.datasets import load_pronostia

ROWS = [
    {"storage", "runtime", "results", "__version__"},
    {"signals"},
    {"datasets"},
    {"fitting", "copying", "metadata"},
    {"layers"},
    {"rul", "diagnosis"},  # one row, so that neither imports the other
    {"experiments"},
    {"plots"},
    {"cli", "course"},
    {"__main__", "__init__"},
]
PACKAGE = Path(bearing_tf.__file__).parent


def row_of(part):
    return next(at for at, row in enumerate(ROWS) if part in row)


def test_a_module_imports_only_from_rows_above_its_own():
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("bearing_tf"):
                for part in node.module.split(".")[1:2] or [alias.name for alias in node.names]:
                    if path.parent.name == "monitor" and "diagnosis.envelope" in node.module:
                        continue  # one tool uses another
                    assert part == own or row_of(part) < row_of(own), f"{path} imports {part}"


def test_the_core_imports_no_tool():
    core = [
        *PACKAGE.glob("layers/*.py"),
        *PACKAGE.glob("rul/*.py"),
        *PACKAGE.glob("diagnosis/*.py"),
    ]
    for path in core:
        lines = [line for line in path.read_text("utf-8").splitlines() if " import " in line]
        tools = r"^from bearing_tf\.(rul|diagnosis)\b.*\b(monitor|envelope|own_data)\b"
        assert not [line for line in lines if re.search(tools, line)], path


@pytest.mark.parametrize(
    ("modules", "absent"),
    [
        ("cli", "numpy"),
        ("diagnosis.envelope.survey", "pandas"),
        ("datasets diagnosis.envelope", "scipy.signal"),
        (
            "datasets plots results rul diagnosis experiments diagnosis.envelope diagnosis.splits",
            "keras",
        ),
    ],
)
def test_light_modules_stay_light(fresh_python, modules, absent):
    imports = ", ".join(f"bearing_tf.{name}" for name in modules.split())
    assert fresh_python(f"import sys, {imports}; print({absent!r} in sys.modules)") == "False\n"


def test_importing_changes_no_global_setting(fresh_python):
    code = """
import os, keras, matplotlib.pyplot as plt, numpy as np, sklearn, importlib, pkgutil, bearing_tf
def settings():
    policy = keras.config.dtype_policy().name
    ours = {k: v for k, v in os.environ.items() if k.startswith(("TF_", "KERAS", "CUDA"))}
    return ours, str(plt.rcParams), policy, np.random.get_state()[1].tolist(), np.geterr()
os.environ.pop("TF_FORCE_GPU_ALLOW_GROWTH", None)
before = settings()
for module in pkgutil.walk_packages(bearing_tf.__path__, "bearing_tf."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
print(settings() == before)
"""
    assert fresh_python(code) == "True\n"


def test_packed_data_read_the_same_and_the_doctor_finds_them(command, tmp_path, monkeypatch):
    folder = tmp_path / "data/pronostia/Bearing2_7"
    folder.mkdir(parents=True)
    rows = np.column_stack([np.ones((2560, 4)), np.random.default_rng(0).normal(size=(2560, 2))])
    np.savetxt(folder / "acc_00002.csv", rows, "%g", ",")
    shutil.make_archive(tmp_path / "data/pronostia/runs", "zip", folder.parent, folder.name)
    shutil.rmtree(folder)
    for _ in ("parsed", "cached"):
        assert command("pack", tmp_path / "share")[0] == 0
    with pytest.warns(UserWarning, match="missing"):
        original = load_pronostia("2_7")
        monkeypatch.setenv("BEARING_TF_DATA", str(tmp_path / "share"))
        packed = load_pronostia("2_7")
    np.testing.assert_array_equal(packed.snapshots, original.snapshots)
    assert (packed.times_s, packed.problems) == (10, original.problems)

    monkeypatch.setenv("KERAS_BACKEND", "broken")
    status, out, _ = command("doctor", "--json")
    found = {row["check"]: row["result"] for row in json.loads(out)}
    assert (status, found["pronostia"], found["cwru"]) == (1, "1 of 17 runs", "0 of 48 files")
    assert "broken" in found["device"]
