import os
import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from hypothesis import settings

matplotlib.use("Agg")
settings.register_profile("quick", max_examples=20, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """No test sees the user's data or cache."""
    monkeypatch.setenv("BEARING_TF_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("BEARING_TF_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def fresh_python():
    """Run code in a new process, and return what it printed."""

    def run(code, *args):
        command = [sys.executable, "-c", code, *map(str, args)]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def command(capsys):
    """Run `bearing-tf` in this process, and return its status, output and errors."""
    from bearing_tf.cli import main

    def run(*args):
        try:
            status = main([str(arg) for arg in args])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture(params=["float32", "TF32"])
def multiplying(request, monkeypatch):
    """Run a test as it is, and with factors rounded to 11 bits as a GPU rounds them."""
    import keras

    def rounded(tensor):
        fraction, exponent = np.frexp(keras.ops.convert_to_numpy(tensor))
        return np.ldexp(np.round(fraction * 2048) / 2048, exponent)

    if request.param == "TF32":
        exact = keras.ops.matmul
        monkeypatch.setattr(keras.ops, "matmul", lambda a, b: exact(rounded(a), rounded(b)))
