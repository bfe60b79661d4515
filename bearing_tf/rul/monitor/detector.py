"""The monitor's networks in NumPy.

One call to Keras costs as much as all the rest of a snapshot, and importing it takes longer than a
whole run of snapshots. So the weights are read from the `.keras` file, and applied as matrices.
"""

import io
import json
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bearing_tf.rul.monitor.signature import BANDS, encode
from bearing_tf.storage import PathLike

KIND = "monitor"
SHIPPED = Path(__file__).with_name("pronostia.keras")
_LAYERS = ("conv1d", "conv1d_1", "dense", "dense_1")  # what Keras calls stage 1's layers in a file
_STRIDE = 2  # of both convolutions, which have no padding


class Detector:
    """From a contrast `(..., *SHAPE)` to the networks' mean log odds of a fault.

    Each layer of stage 1's network is linear up to its ReLU, and so is one matrix.

    Args:
        networks: The kernels and biases of each, as Keras's `get_weights` gives them.
    """

    def __init__(self, *networks: Sequence[np.ndarray]) -> None:
        self.quantities = networks[0][0].shape[1]  # format 1 has no periodicity
        self.matrices = [
            (np.stack([kernel for kernel, _ in level]), np.stack([[bias] for _, bias in level]))
            for level in zip(*map(_as_matrices, networks), strict=True)
        ]

    def __call__(self, contrasts: np.ndarray) -> np.ndarray:
        x = encode(contrasts)[..., : self.quantities].reshape(-1, BANDS * self.quantities)
        for kernel, bias in self.matrices[:-1]:
            x = np.maximum(x @ kernel + bias, 0)
        log_odds = x @ self.matrices[-1][0] + self.matrices[-1][1]
        return log_odds.sum(axis=0).reshape(contrasts.shape[:-2]) / len(log_odds)


def _as_matrices(weights: Sequence[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
    """A convolution's matrix holds its response to an impulse at each input."""
    layers, length = list(zip(weights[::2], weights[1::2], strict=True)), BANDS
    for at, (kernel, bias) in enumerate(layers[:2]):
        impulses = np.eye(length * kernel.shape[1], dtype=np.float32).reshape(
            -1, length, kernel.shape[1]
        )
        patches = sliding_window_view(impulses, len(kernel), axis=1)[:, ::_STRIDE]
        responses, length = np.tensordot(patches, kernel, ([3, 2], [0, 1])), patches.shape[1]
        layers[at] = responses.reshape(len(impulses), -1), np.tile(bias, length)
    return layers


def read_model(path: PathLike) -> tuple[dict[str, Any], Detector] | None:
    """A monitor model's metadata and networks, from the archive that Keras wrote.

    It is `None` for any file but a whole model of format 2. Keras then opens it, or says why not.
    """
    damaged = OSError, ValueError, LookupError, TypeError, zipfile.BadZipFile
    with suppress(*damaged), zipfile.ZipFile(Path(path).expanduser()) as archive:
        stored = json.loads(archive.read("config.json"))["config"]["layers"][1]["config"]
        if (stored["format_version"], stored["facts"]["kind"]) == (2, KIND):
            with h5py.File(io.BytesIO(archive.read("model.weights.h5"))) as file:
                networks = [
                    [group[f"layers/{layer}/vars/{at}"][()] for layer, at in product(_LAYERS, "01")]
                    for name, group in file["layers"].items()
                    if name.startswith("functional")
                ]
            return stored["facts"], Detector(*networks)
    return None
