"""MFPT: one bearing with an inner-race fault and one with an outer, each under seven loads.

Assembled by Eric Bechhoefer for the Society for Machinery Failure Prevention Technology, and
licensed CC BY-NC-SA 4.0. Each recording has 3 s at 48,828 Hz and 1,500 rpm. None is healthy.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from bearing_tf.datasets.public.listed import (
    fetch_listed,
    find_files,
    listed_contents,
    variables_of,
)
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
        for row in table.to_dict("records"):
            with variables_of(row["file"], found, root, "mfpt", URL.format(**row)) as variables:
                fields = variables["bearing"]
                signal, rate_hz = fields["gs"].astype(np.float32), float(fields["sr"])
                given = row["file"], signal, rate_hz, 60 * float(fields["rate"]), row["fault"]
            bearing = f"mfpt {row['fault']}"
            recordings.append(Recording(*given, orders=ORDERS, bearing=bearing, unit="g"))
    return recordings


def file_contents() -> Iterator[tuple[str, bytes]]:
    """The name and bytes of each of the 14 files that the data folder holds."""
    return listed_contents(data_set_folder("mfpt"), load_mfpt_table().file)
