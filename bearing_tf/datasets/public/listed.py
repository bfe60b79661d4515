"""A data set that is published as a short list of files, which users keep loose or in a zip."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import scipy.io

from bearing_tf.datasets.public.download import download

Found = dict[str, Path | zipfile.Path]


@contextmanager
def find_files(root: Path, names: Iterable[str]) -> Iterator[Found]:
    """Those of `names` that lie anywhere in `root`, in any letter case. A loose file wins."""
    paths = [root] if root.is_file() else sorted(root.rglob("*"))
    found: Found = {}
    with ExitStack() as archives:
        for path in paths:
            if path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
                archive = archives.enter_context(zipfile.ZipFile(path))
                for member in archive.namelist():
                    found[Path(member).name.lower()] = zipfile.Path(archive, member)
        found |= {path.name.lower(): path for path in paths}
        yield {name: found[name.lower()] for name in names if name.lower() in found}


def fetch_listed(root: Path, table: pd.DataFrame, url: str) -> Path:
    """Download the table's files that `root` lacks. `url` is formatted with a row's columns."""
    with find_files(root, table.file) as present:
        missing = table[~table.file.isin(list(present))]
    for row in missing.to_dict("records"):
        download(url.format(**row), root / row["file"], size=row["bytes"], sha256=row["sha256"])
    return root


@contextmanager
def variables_of(
    name: str, files: Found, root: Path, data_set: str, url: str
) -> Iterator[dict[str, Any]]:
    """Those of one MATLAB file. Any error in the block is taken for a fault of the file."""
    remedy = f"`bearing-tf download {data_set}`, or save {url} in {root}"
    if name not in files:
        raise FileNotFoundError(
            f"No {name} in {root}. Run {remedy}, or set BEARING_TF_DATA to your data folder."
        )
    try:
        yield scipy.io.loadmat(io.BytesIO(files[name].read_bytes()), simplify_cells=True)
    except Exception as error:  # SciPy raises many kinds for a damaged file
        raise ValueError(
            f"{files[name]} is not the published recording ({error}). It may be a cut transfer or a "
            f"web page; remove it and run {remedy}."
        ) from None


def listed_contents(root: Path, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """The name and bytes of each of these files that `root` holds."""
    with find_files(root, names) as found:
        yield from ((name, path.read_bytes()) for name, path in found.items())
