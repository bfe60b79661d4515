"""Tell a file's format from its content, and read it with the library made for it.

Nothing here is ever unpickled.
"""

import io
import re
import warnings
from pathlib import Path

import numpy as np

from bearing_tf.datasets.files import instruments, matlab
from bearing_tf.datasets.files.table import Refused, Table, check_size, columns_of
from bearing_tf.datasets.files.text_tables import read_text

MAX_BYTES = 2_000_000_000
_UNKNOWN_SIZE = 0x7FFF0000  # and above: what recorders write when they cannot seek back

_NOT_READ = {
    rb"PK\x03\x04": "a zip file, such as an Excel workbook or a NumPy .npz",
    rb"\xd0\xcf\x11\xe0": "an old Excel or other Office file",
    rb"\x89HDF": "an HDF5 file",
    rb"PAR1|SQLite format": "a Parquet file or an SQLite database",
    rb"\x1f\x8b|BZh\d1AY|7z\xbc\xaf|Rar!": "a compressed archive",
    rb"%PDF": "a PDF",
    rb"fLaC|OggS|ID3[\x02-\x04]|....ftyp": "compressed sound",
    rb"MDF {5}|UnFinMF": "an ASAM MDF file",
    rb"\x80[\x02-\x05]": "a Python pickle, which could run any code",
    rb"TDSh": "the index of a TDMS file",
    rb"\s*(<\?xml|<!(?i:doctype)|<html)": "XML or a web page",
    rb'\s*\{\s*"': "JSON",
}


def read_table(path: Path) -> Table:
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise ValueError(f"has {size:,} bytes, over the limit of {MAX_BYTES:,}; split it")
    if not size:
        raise ValueError("is empty")
    with path.open("rb") as file:
        start = file.read(200)
    for magic, name in _NOT_READ.items():
        if re.match(magic, start, re.DOTALL):
            raise ValueError(f"is {name}; export the waveform as CSV, WAV or MATLAB")
    for magic, (name, reader) in _READERS.items():
        if re.match(magic, start, re.DOTALL):
            try:
                return reader(path)
            except Refused:
                raise
            except ModuleNotFoundError as error:
                raise ValueError(f"is a {name} file; first pip install {error.name}") from None
            except Exception as error:  # these libraries raise many kinds for a damaged file
                if isinstance(error, OSError) and error.errno:  # a failure to read, not bad content
                    raise
                raise ValueError(f"is a truncated or damaged {name} file ({error})") from None
    return read_text(path)


def _read_npy(path: Path) -> Table:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    check_size(array.size)
    if array.dtype.names:
        return Table({name: np.array(array[name]) for name in array.dtype.names})
    return Table(columns_of(np.array(array)))


def _read_wav(path: Path) -> Table:
    import scipy.io.wavfile

    content = path.read_bytes()
    if (at := content.find(b"data\0\0\0\0", 0, 4096)) > 0:  # sizes left at zero are unknown too
        content = b"RIFF" + b"\xff" * 4 + content[8 : at + 4] + b"\xff" * 4 + content[at + 8 :]
    field = content[20:28] if content.startswith(b"RF64") else content[4:8]
    size = int.from_bytes(field, "big" if content.startswith(b"RIFX") else "little")
    if len(content) < size < _UNKNOWN_SIZE:
        raise ValueError(f"it has {len(content):,} bytes, but its header says {size:,}")
    skipped_tags = scipy.io.wavfile.WavFileWarning
    with warnings.catch_warnings(action="ignore", category=skipped_tags):
        rate_hz, samples = scipy.io.wavfile.read(io.BytesIO(content))
    check_size(samples.size)
    if is_integer := samples.dtype.kind != "f":  # SciPy aligns every depth with the top of its type
        samples = samples / np.float32(2 ** (8 * samples.itemsize - 1))
    columns = columns_of(samples)
    return Table(columns, dict.fromkeys(columns, float(rate_hz)), has_scale=not is_integer)


# Version 4 has no mark; it opens with five small integers, in either byte order.
_MATLAB_4 = rb"(..\0\0.{8}[\0\1]\0\0\0.\0\0\0|\0\0...{8}\0\0\0[\0\1]\0\0\0.)[A-Za-z]"
_READERS = {
    rb"MATLAB 7\.3": ("MATLAB", matlab.read_hdf5),
    rb"MATLAB [57]|" + _MATLAB_4: ("MATLAB", matlab.read_plain),
    rb"RIFF|RIFX|RF64": ("WAV", _read_wav),
    rb"\x93NUMPY": ("NPY", _read_npy),
    rb"TDSm": ("TDMS", instruments.read_tdms),
    rb"(\xef\xbb\xbf)?\s* {4}-1 *\r?\n {2,}\d+b?\s": ("Universal", instruments.read_universal),
    rb"(\xef\xbb\xbf)?LabVIEW Measurement": ("LabVIEW", instruments.read_labview),
}
