"""Options for both the tests and the notebooks."""

import os

from bearing_tf.runtime import prepare_tensorflow

prepare_tensorflow()


def pytest_addoption(parser):
    parser.addoption(
        "--simulated", action="store_true", help="run the notebooks on simulated stand-ins"
    )


def pytest_configure(config):
    # The notebooks' kernels inherit it.
    os.environ["BEARING_TF_SIMULATED"] = "1" if config.getoption("--simulated") else "0"
    if config.getoption("numprocesses", None):  # workers share the cores, and inherit these
        for name in ("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS", "OMP_NUM_THREADS"):
            os.environ.setdefault(name, "1")
