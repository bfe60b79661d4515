"""The opening that every notebook shares."""

import os

import pandas as pd

from bearing_tf.plots import use_style
from bearing_tf.runtime import describe_device, prepare_tensorflow


def start(*, simulated: bool | None = None, keras: bool = True) -> bool:
    """Quiet TensorFlow, set the plotting style, and say which data and device are in use.

    Args:
        simulated: Use simulated stand-ins for the recordings. By default, only when the
            environment sets `BEARING_TF_SIMULATED=1`.
        keras: Whether the notebook trains anything.

    Returns:
        Whether the data are simulated, to pass on to the loaders.
    """
    if simulated is None:
        simulated = os.environ.get("BEARING_TF_SIMULATED") == "1"
    prepare_tensorflow()
    use_style()
    pd.set_option("display.max_colwidth", None)
    print("Data:", "SIMULATED bearings, not measurements" if simulated else "real recordings")
    print("Device:", describe_device() if keras else "NumPy on the CPU")
    return simulated
