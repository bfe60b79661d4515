"""The handful of numbers that an engineer would compute before reaching for a network."""

import numpy as np
import scipy.fft

from bearing_tf.signals.spectra import TINY


def rms(snapshots: np.ndarray) -> np.ndarray:
    """Root mean square about the mean, along axis 1.

    Args:
        snapshots: Shape `(snapshots, samples, ...)`. The result has their unit.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.signals import rms
        >>> rms(np.array([[3.0, -3.0]])).tolist()
        [3.0]
    """
    return np.ascontiguousarray(np.moveaxis(snapshots, 1, -1)).std(axis=-1)  # far faster last


def overall_rms(snapshots: np.ndarray) -> np.ndarray:
    """The RMS of all channels together: `(snapshots, samples, channels)` to `(snapshots,)`."""
    # Small blocks stay in the processor's cache.
    blocks = np.array_split(snapshots, len(snapshots) // 32 + 1)
    return np.linalg.norm(np.concatenate(list(map(rms, blocks))), axis=1)


def plain_features(windows: np.ndarray, sample_rate_hz: float) -> np.ndarray:
    """The eleven `FEATURE_NAMES` of each row: `(windows, samples)` to `(windows, 11)`.

    Args:
        windows: Waveforms, in any unit.
        sample_rate_hz: Their samples a second.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.signals import plain_features
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> plain_features(run.snapshots[..., 0], 25_600).shape
        (120, 11)
    """
    blocks = range(0, len(windows), 64)  # small enough to stay in the processor's cache
    found = (_features(windows[at : at + 64], sample_rate_hz) for at in blocks)
    return np.vstack([np.column_stack([*each.values()]) for each in found])


def _features(windows: np.ndarray, sample_rate_hz: float) -> dict[str, np.ndarray]:
    mean = windows.mean(axis=1, dtype=np.float64)
    centred = windows - mean[:, None]
    level = rms(centred) + TINY
    peak = np.abs(centred).max(axis=1)
    rectified = np.abs(centred).mean(axis=1) + TINY
    standard = centred / level[:, None]
    square = standard**2

    frequencies_hz = scipy.fft.rfftfreq(windows.shape[1], 1 / sample_rate_hz)
    share = np.abs(scipy.fft.rfft(standard)) ** 2 + TINY
    share /= share.sum(axis=1, keepdims=True)
    centroid_hz = share @ frequencies_hz
    return {
        "mean": mean,
        "rms": level,
        "peak": peak,
        "skewness": (square * standard).mean(axis=1),
        "kurtosis": (square**2).mean(axis=1),
        "crest_factor": peak / level,
        "shape_factor": level / rectified,
        "impulse_factor": peak / rectified,
        "centroid_hz": centroid_hz,
        "bandwidth_hz": np.sqrt((share * (frequencies_hz - centroid_hz[:, None]) ** 2).sum(axis=1)),
        "spectral_entropy": -(share * np.log(share)).sum(axis=1),
    }


FEATURE_NAMES = tuple(_features(np.eye(2), 1))
