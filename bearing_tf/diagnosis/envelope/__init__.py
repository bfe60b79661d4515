"""Name a fault from one recording and its speed. It needs no labels of yours, and no Keras.

`signals.evidence` reads the envelope spectra, and `classifier` weighs what it finds. `quality` says
whether a fault could have shown at all, and `verdict` joins them, in the words of `wording`.
"""

from bearing_tf.diagnosis.envelope.verdict import Diagnosis, diagnose, diagnose_channels

__all__ = ["Diagnosis", "diagnose", "diagnose_channels"]
