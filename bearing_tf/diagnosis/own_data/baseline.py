"""The baseline method that needs no network."""

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from bearing_tf.diagnosis.splits import Cut, Windows
from bearing_tf.signals import band_levels, plain_features


def _features(windows: Windows) -> np.ndarray:
    if not isinstance(windows.cut, Cut):
        raise ValueError("The plain baseline needs windows of the waveform.")
    samples = windows.unit_samples
    bands = int(48 * windows.cut.top_hz / (windows.cut.sample_rate_hz / 2))
    levels = band_levels(samples[..., None], 48)[:, :bands, 0]
    return np.hstack([plain_features(samples, windows.cut.sample_rate_hz)[:, 2:], levels])


def plain_accuracy(train: Windows, test: Windows, seed: int = 0) -> float:
    """The accuracy of extra trees on plain features and band levels, of windows at unit RMS.

    Args:
        train, test: Windows of the waveform.
        seed: For the trees.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import cut_windows, plain_accuracy
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> windows = cut_windows(recordings, 20)
        >>> plain_accuracy(windows, windows)
        1.0
    """
    trees = ExtraTreesClassifier(random_state=seed).fit(_features(train), train.labels)
    return float(trees.score(_features(test), test.labels))
