"""Vibration data and what is computed straight from it. No Keras."""

from bearing_tf.signals.data import Recording, Run
from bearing_tf.signals.envelope import envelope_spectrum
from bearing_tf.signals.features import FEATURE_NAMES, overall_rms, plain_features, rms
from bearing_tf.signals.geometry import BEARINGS, FAULTS, FaultOrders
from bearing_tf.signals.quality import is_clipped
from bearing_tf.signals.spectra import band_levels
from bearing_tf.signals.windows import add_noise, band_limit

__all__ = [
    "BEARINGS",
    "FAULTS",
    "FEATURE_NAMES",
    "FaultOrders",
    "Recording",
    "Run",
    "add_noise",
    "band_levels",
    "band_limit",
    "envelope_spectrum",
    "is_clipped",
    "overall_rms",
    "plain_features",
    "rms",
]
