"""What the notebooks share: their opening, sliders, sound and the answers to the exercises."""

import inspect
import math
import os
from collections.abc import Callable
from typing import Any

import pandas as pd

from bearing_tf.plots import use_style
from bearing_tf.runtime import describe_device, prepare_tensorflow
from bearing_tf.signals import Recording

# The answer key. Each notebook's solution must arrive at the same number.
_ANSWERS = {
    "00": (0.5, 1 / 12),
    "01": (154.3, 158 / 6687),
    "02": (2 / 9, 0),
    "03": (2 - 2 / math.e, 25),
    "04": (0.01233, 0),
    "05": (3, 0),
    "06": (6.6, 0),
    "07": (0, 330),
    "08": (25 / 27, 0),
    "09": (1 / 16, 0),
    "10": (5, 3.584),
}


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


def explore(draw: Callable[..., Any], **ranges: Any) -> None:
    """Show `draw()` as a still picture, then sliders that draw it again in the same place.

    The still is an ordinary output, so it is there for those who only read.

    Args:
        draw: Makes a figure and returns one of its axes. Its defaults are where the sliders start.
        ranges: For each argument, `(least, most, step)` or a list of choices.
    """
    import ipywidgets
    import matplotlib.pyplot as plt
    from IPython.display import display

    def figure_of(**values: Any) -> Any:
        figure = draw(**values).figure
        plt.close(figure)
        return figure

    defaults = inspect.signature(draw).parameters
    controls = {
        name: ipywidgets.interactive.widget_from_abbrev(choices, defaults[name].default)
        for name, choices in ranges.items()
    }
    picture = display(figure_of(), display_id=True)

    def redraw(_: Any) -> None:
        picture.update(figure_of(**{name: control.value for name, control in controls.items()}))

    for name, control in controls.items():
        control.description, control.continuous_update = name, False
        control.style.description_width = "initial"
        control.observe(redraw, "value")
    display(*controls.values())


def listen(*recordings: Recording) -> None:
    """A player for each recording, all on one scale so that louder stays louder."""
    from IPython.display import Audio, display

    peak = max(abs(recording.signal).max() for recording in recordings)
    for recording in recordings:
        print(recording.name)
        display(
            Audio(0.5 * recording.signal / peak, rate=recording.sample_rate_hz, normalize=False)
        )


def check(answer: float | None, exercise: str) -> None:
    """Assert that an exercise's answer is right, to 2%, without giving it away."""
    if answer is None:
        print("Not answered yet: replace None, and run this cell again.")
        return
    notebook, number = exercise.split(".")
    right = math.isclose(answer, _ANSWERS[notebook][int(number) - 1], rel_tol=0.02, abs_tol=1e-4)
    assert right, f"{answer} is not right. Try again, or open the worked solution."
    print("Right.")
