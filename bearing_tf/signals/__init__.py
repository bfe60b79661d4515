"""Vibration data and what is computed straight from it. No Keras."""

from bearing_tf.signals.data import Recording, Run
from bearing_tf.signals.features import FEATURE_NAMES, plain_features, rms
from bearing_tf.signals.geometry import FaultOrders
from bearing_tf.signals.spectra import band_levels, envelope_spectrum

__all__ = [
    "FEATURE_NAMES",
    "FaultOrders",
    "Recording",
    "Run",
    "band_levels",
    "envelope_spectrum",
    "plain_features",
    "rms",
]
