"""MFPT: one bearing with an inner-race fault and one with an outer, each under seven loads.

Assembled by Eric Bechhoefer for the Society for Machinery Failure Prevention Technology, and
licensed CC BY-NC-SA 4.0. Each recording has 3 s at 48,828 Hz and 1,500 rpm. None is healthy.
"""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io

from bearing_tf.datasets.public.listed import fetch_listed, find_files, listed_contents
from bearing_tf.signals import FaultOrders, Recording
from bearing_tf.storage import PathLike, data_set_folder

URL = (
    "https://raw.githubusercontent.com/mathworks/RollingElementBearingFaultDiagnosis-Data/"
    "d3efefb6ce84fa1ee6c0311f80f7c89cf903ad1d/{folder}/{file}"
)
ORDERS = FaultOrders(3.245, 4.755, 2.5564, 0.4056)


def load_mfpt_table() -> pd.DataFrame:
    """What each of the 14 files holds, with its size and checksum."""
    return pd.read_csv(Path(__file__).with_name("mfpt-files.csv"))


def fetch_mfpt(folder: PathLike | None = None) -> Path:
    """Download those of the 14 files (16 MB) that `folder` lacks. Returns the folder.

    Args:
        folder: By default its own, within `BEARING_TF_DATA`.

    Example:
        >>> from bearing_tf.datasets import fetch_mfpt
        >>> fetch_mfpt()  # doctest: +SKIP
    """
    return fetch_listed(data_set_folder("mfpt", folder), load_mfpt_table(), URL)


def load_mfpt(folder: PathLike | None = None) -> list[Recording]:
    """The 14 recordings, in g. It never downloads.

    Args:
        folder: A folder or zip with the files somewhere inside. By default, `mfpt` in the data
            folder.

    Example:
        >>> from bearing_tf.datasets import load_mfpt
        >>> len(load_mfpt())  # doctest: +SKIP
        14
    """
    root, table = data_set_folder("mfpt", folder), load_mfpt_table()
    recordings = []
    with find_files(root, table.file) as found:
        for name, fault in zip(table.file, table.fault, strict=True):
            if name not in found:
                raise FileNotFoundError(f"No {name} in {root}. Run `bearing-tf download mfpt`.")
            try:
                content = io.BytesIO(found[name].read_bytes())
                fields = scipy.io.loadmat(content, simplify_cells=True)["bearing"]
                signal, rate_hz, shaft_hz = fields["gs"], float(fields["sr"]), float(fields["rate"])
            except Exception as error:  # SciPy raises many kinds for a damaged file
                raise ValueError(
                    f"{found[name]} is not MFPT's recording ({error}). Remove it, and run "
                    "`bearing-tf download mfpt`."
                ) from None
            recordings.append(
                Recording(
                    name,
                    signal.astype(np.float32),
                    rate_hz,
                    60 * shaft_hz,
                    fault,
                    orders=ORDERS,
                    bearing=f"mfpt {fault}",
                    unit="g",
                )
            )
    return recordings


def file_contents() -> Iterator[tuple[str, bytes]]:
    """The name and bytes of each of the 14 files that the data folder holds."""
    return listed_contents(data_set_folder("mfpt"), load_mfpt_table().file)
