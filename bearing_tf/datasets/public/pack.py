"""Prepare the data once for a class: a few files in place of 20,000, quick to read from a share."""

import zipfile
from itertools import chain
from pathlib import Path

from bearing_tf.datasets.public import cwru, hit_sm, mfpt, pronostia
from bearing_tf.storage import PathLike, atomic_path


def pack_data(destination: PathLike) -> list[Path]:
    """Write what the data folder holds as a new data folder: a zip for each data set.

    HIT-SM is three files already, and is copied as it is.
    """
    written = []
    for name, module in {"pronostia": pronostia, "cwru": cwru, "mfpt": mfpt}.items():
        path, contents = Path(destination) / name / f"{name}-packed.zip", module.file_contents()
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
