"""Prepare the data once for a class: a few files in place of 20,000, quick to read from a share."""

import io
import zipfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from bearing_tf.datasets.public import cwru, hit_sm, mfpt, pronostia
from bearing_tf.storage import PathLike, atomic_path


def pack_data(destination: PathLike) -> list[Path]:
    """Write what the data folder holds as a new data folder: a zip for each data set.

    HIT-SM is three files already, and is copied as it is.
    """
    written = []
    zipped = {
        "pronostia": _pronostia_members,
        "cwru": cwru.file_contents,
        "mfpt": mfpt.file_contents,
    }
    for name, members in zipped.items():
        path = Path(destination) / name / f"{name}-packed.zip"
        contents = members()
        if first := next(contents, None):
            with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
                for member, content in chain([first], contents):
                    archive.writestr(member, content)
            written.append(path)
    for name, content in hit_sm.file_contents():
        written.append(Path(destination) / "collections" / name)
        with atomic_path(written[-1]) as scratch:
            scratch.write_bytes(content)
    if not written:
        raise FileNotFoundError("There is no data to pack; run `bearing-tf download` first.")
    return written


def _pronostia_members() -> Iterator[tuple[str, bytes]]:
    for bearing, arrays in pronostia.runs_present():
        packed = io.BytesIO()
        np.savez_compressed(packed, **arrays)
        yield pronostia.packed_name(bearing), packed.getvalue()
