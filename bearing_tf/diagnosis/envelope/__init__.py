"""Name a fault from one recording and its speed. It needs no labels of yours, and no Keras.

`signals.evidence` reads the envelope spectra, and `classifier` weighs what it finds. `quality` says
whether a fault could have shown at all, and `verdict` joins the two. `baseline` compares a recording
with an earlier one, and `status` decides whether the machine needs attention. `diagnosis` runs all
of these, and `wording` holds the sentences. `survey` does it for the files of a manifest.
"""

from bearing_tf.diagnosis.envelope.diagnosis import Diagnosis, diagnose, diagnose_channels

__all__ = ["Diagnosis", "diagnose", "diagnose_channels"]
