"""Name a fault from one recording. No labels and no Keras."""

from bearing_tf.diagnosis.envelope.rules import Diagnosis, diagnose

__all__ = ["Diagnosis", "diagnose"]
