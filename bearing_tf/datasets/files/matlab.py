"""MATLAB files of any version, with structs and cell arrays."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bearing_tf.datasets.files.table import MAX_CHANNELS, Table, check_size, columns_of

_RATE_NAME = re.compile(r"(.*\.)?(fs|sr|sampl\w*(rate|freq\w*)(_?hz)?)", re.IGNORECASE)


def read_plain(path: Path) -> Table:
    import scipy.io

    check_size(sum(math.prod(shape) for _, shape, _ in scipy.io.whosmat(path, appendmat=False)))
    return _table(list(_leaves(scipy.io.loadmat(path, appendmat=False, simplify_cells=True))))


def read_hdf5(path: Path) -> Table:
    import h5py

    with h5py.File(path) as file:
        return _table(list(_leaves(file)))


def _leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Every variable, with a struct's fields as `struct.field` and a cell's as `cell[0]`."""
    if hasattr(value, "_fieldnames"):  # SciPy leaves structs within a matrix of cells as objects
        value = {key: getattr(value, key) for key in value._fieldnames}
    if hasattr(value, "items"):
        for key, inner in value.items():
            if not key.startswith(("__", "#")):
                yield from _leaves(inner, f"{name}.{key}".lstrip("."))
    elif isinstance(value, list) or getattr(value, "dtype", None) == np.dtype(object):
        for at, inner in enumerate(value if isinstance(value, list) else np.ravel(value)):
            inner = value.file[inner] if hasattr(value, "file") else inner  # an HDF5 reference
            yield from _leaves(inner, f"{name}[{at}]")
    elif getattr(value, "attrs", {}).get("MATLAB_class") != b"char":
        yield name, value


def _table(variables: list[tuple[str, Any]]) -> Table:
    check_size(sum(getattr(value, "size", 1) for _, value in variables))
    table, rates_hz = Table({}), set()
    for name, value in variables:
        array = np.asarray(value)
        if array.dtype.kind in "iuf" and array.size == 1 and _RATE_NAME.fullmatch(name):
            rates_hz.add(float(array.item()))
        elif array.dtype.kind in "iuf" and array.size > MAX_CHANNELS:
            table.columns |= columns_of(array, name)
    table.hint_hz = rates_hz.pop() if len(rates_hz) == 1 else None
    return table
