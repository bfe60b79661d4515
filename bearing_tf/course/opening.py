"""A notebook's first cell: find the data, and quiet TensorFlow."""

import os
import warnings
from collections.abc import Callable

import pandas as pd

from bearing_tf import datasets
from bearing_tf.course import claims
from bearing_tf.plots import use_style
from bearing_tf.runtime import describe_device, prepare_tensorflow
from bearing_tf.storage import data_folder

# The size of each download, and a quick load that fails if the data set is absent.
_DATA_SETS: dict[str, tuple[str, Callable[[], object]]] = {
    "pronostia": ("1.2 GB", lambda: datasets.load_pronostia("1_2")),
    "cwru": ("150 MB", datasets.load_cwru),
    "hit_sm": ("73 MB", lambda: datasets.load_hit_sm("self_built")),
}


class CannotRun(Exception):
    """Stops Run All. Jupyter shows only the message."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


def start(
    *needs: str, simulated: bool | None = None, download: bool = False, keras: bool = True
) -> bool:
    """Check the data, quiet TensorFlow, set the plotting style, and say what is in use.

    Args:
        needs: The data sets that the notebook reads: `pronostia`, `cwru` or `hit_sm`.
        simulated: Use simulated stand-ins for them. By default, only when the environment sets
            `BEARING_TF_SIMULATED=1`.
        download: Fetch those that are missing.
        keras: Whether the notebook trains anything.

    Returns:
        Whether the data are simulated, to pass on to the loaders.
    """
    if simulated is None:
        simulated = os.environ.get("BEARING_TF_SIMULATED") == "1"
    prepare_tensorflow()
    use_style()
    pd.set_option("display.max_colwidth", None)
    if claims.under_nbval():  # so that no student is the first to see one
        for category in (DeprecationWarning, FutureWarning):
            warnings.filterwarnings("error", category=category, module="__main__|bearing_tf")
        warnings.filterwarnings("error", category=pd.errors.PandasChangeWarning)
    claims.on_stand_ins = bool(needs) and simulated
    if claims.on_stand_ins:
        print(
            "Data: SIMULATED stand-ins. The text and the stored tables describe the real results."
        )
    elif needs:
        _find(needs, download)
        print("Data: real recordings")
    print("Device:", describe_device() if keras else "NumPy on the CPU")
    return simulated


def _find(needs: tuple[str, ...], download: bool) -> None:
    for name in needs if download else ():
        datasets.fetch(name)
    if missing := [name for name in needs if not _is_present(name)]:
        sizes = " and ".join(f"{name} ({_DATA_SETS[name][0]})" for name in missing)
        call = f"simulated = course.start({', '.join(map(repr, needs))}"
        raise CannotRun(
            f"This notebook needs {sizes}, which {data_folder()} does not hold.\n"
            "Change the line above to one of these, and run again:\n"
            f"  {call}, download=True)   # fetch the real recordings\n"
            f"  {call}, simulated=True)  # use simulated stand-ins, with no download\n"
            "If you have a copy, set BEARING_TF_DATA to its folder before starting Jupyter."
        )


def _is_present(name: str) -> bool:
    try:
        _DATA_SETS[name][1]()
    except FileNotFoundError:
        return False
    return True
