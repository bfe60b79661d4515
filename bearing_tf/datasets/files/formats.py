"""Open a user's file, whatever its format, as named columns. Nothing here is ever unpickled."""

import math
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bearing_tf.datasets.files.text_tables import read_text

MAX_BYTES = 16_000_000_000
MAX_VALUES = 1_000_000_000  # over five hours of one channel at 50 kHz
_MAX_CHANNELS = 64
_RATE_NAME = re.compile(r"(.*\.)?(fs|sr|sampl\w*(rate|freq\w*)(_?hz)?)", re.IGNORECASE)

Columns = dict[str, np.ndarray]


def read_columns(path: Path) -> tuple[Columns, float | None]:
    """A file's columns, and its sample rate if it states one. The content tells the format."""
    size = path.stat().st_size
    if not size:
        raise ValueError("is empty")
    if size > MAX_BYTES:
        raise ValueError(f"has {size:,} bytes, over the limit of {MAX_BYTES:,}; split it")
    with path.open("rb") as file:
        start = file.read(16)
    readers = {
        b"MATLAB 7.3": _read_mat73,
        b"MATLAB": _read_mat,
        b"RIFF": _read_wav,
        b"RF64": _read_wav,
        b"\x93NUMPY": _read_npy,
    }
    for magic, reader in readers.items():
        if start.startswith(magic):
            try:
                with warnings.catch_warnings():
                    warnings.filterwarnings("ignore", "Chunk")  # a WAV file's tags
                    warnings.filterwarnings("error", "Reached EOF")
                    return reader(path)
            except Exception as error:  # these libraries raise many kinds for a damaged file
                raise ValueError(f"is truncated, damaged or too large ({error})") from None
    return read_text(path)


def columns_of(array: np.ndarray, name: str = "") -> Columns:
    """One column for each channel. Time runs along the longer axis."""
    array = np.squeeze(array)
    if array.ndim == 1:
        return {name or "0": array}
    if array.ndim != 2 or min(array.shape) > _MAX_CHANNELS:
        return {}
    channels = array.T if len(array) > array.shape[1] else array
    return {f"{name}[{at}]" if name else str(at): each for at, each in enumerate(channels)}


def _check_size(values: int) -> None:
    if values > MAX_VALUES:
        raise ValueError(f"{values:,} values, over the limit of {MAX_VALUES:,}; split it")


def _read_npy(path: Path) -> tuple[Columns, None]:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    _check_size(array.size)
    if array.dtype.names:
        return {name: np.array(array[name]) for name in array.dtype.names}, None
    return columns_of(np.array(array)), None


def _read_wav(path: Path) -> tuple[Columns, float]:
    import scipy.io.wavfile

    rate_hz, samples = scipy.io.wavfile.read(path)
    return columns_of(samples), float(rate_hz)


def _read_mat(path: Path) -> tuple[Columns, float | None]:
    import scipy.io

    _check_size(sum(math.prod(shape) for _, shape, _ in scipy.io.whosmat(path)))
    return _from_variables(scipy.io.loadmat(path, simplify_cells=True))


def _read_mat73(path: Path) -> tuple[Columns, float | None]:
    import h5py

    with h5py.File(path) as file:
        _check_size(sum(getattr(value, "size", 1) for _, value in _leaves(file)))
        return _from_variables(file)


def _leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Every variable, with a struct's fields as `struct.field`."""
    if hasattr(value, "items"):
        for key, inner in value.items():
            if not key.startswith(("__", "#")):
                yield from _leaves(inner, f"{name}.{key}".lstrip("."))
    elif isinstance(value, list):
        for at, inner in enumerate(value):
            yield from _leaves(inner, f"{name}[{at}]")
    elif getattr(value, "attrs", {}).get("MATLAB_class") != b"char":
        yield name, value


def _from_variables(variables: Any) -> tuple[Columns, float | None]:
    columns: Columns = {}
    rates_hz = set()
    for name, value in _leaves(variables):
        array = np.asarray(value)
        if array.dtype.kind in "iuf" and array.size == 1 and _RATE_NAME.fullmatch(name):
            rates_hz.add(float(array.item()))
        elif array.dtype.kind in "iuf" and array.size > _MAX_CHANNELS:
            columns |= columns_of(array, name)
    return columns, rates_hz.pop() if len(rates_hz) == 1 else None
