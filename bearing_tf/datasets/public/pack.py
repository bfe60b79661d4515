"""Prepare the data once for a class: two files in place of 20,000, quick to read from a share."""

import io
import zipfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from bearing_tf.datasets.public import cwru, pronostia
from bearing_tf.storage import PathLike, atomic_path


def pack_data(destination: PathLike) -> list[Path]:
    """Write what the data folder holds as a new data folder, of one zip for each data set."""
    written = []
    for name, members in (("pronostia", _pronostia_members), ("cwru", cwru.file_contents)):
        path = Path(destination) / name / f"{name}-packed.zip"
        contents = members()
        if first := next(contents, None):
            with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
                for member, content in chain([first], contents):
                    archive.writestr(member, content)
            written.append(path)
    if not written:
        raise FileNotFoundError("There is no data to pack; run `bearing-tf download` first.")
    return written


def _pronostia_members() -> Iterator[tuple[str, bytes]]:
    for bearing, arrays in pronostia.runs_present():
        packed = io.BytesIO()
        np.savez_compressed(packed, **arrays)
        yield pronostia.packed_name(bearing), packed.getvalue()
