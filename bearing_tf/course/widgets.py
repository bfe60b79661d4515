"""Sliders and audio."""

import base64
import inspect
import io
from collections.abc import Callable
from typing import Any

from bearing_tf.signals import Recording

# A saved widget shows an error once its kernel is gone. So a still picture is saved beside it, and
# these rules show the widget while it is live, and the still picture otherwise.
_ONE_PICTURE = """<style>
.jp-OutputArea:has(.widget-image) .jp-OutputArea-child:has(.still-picture),
.jp-OutputArea-child:has(.still-picture) + .jp-OutputArea-child:not(:has(.widget-image)) {display: none}
</style>"""


def explore(draw: Callable[..., Any], **ranges: Any) -> None:
    """Show a figure with sliders that draw it again. Those who only read get a still picture.

    The live picture is a widget too, so that it stays joined to its sliders after a page reload.

    Args:
        draw: Makes a figure and returns one of its axes. Its defaults are where the sliders start.
        ranges: For each argument, `(least, most, step)` or a list of choices.
    """
    import ipywidgets
    import matplotlib.pyplot as plt
    from IPython.display import display

    defaults = inspect.signature(draw).parameters
    controls = {
        name: ipywidgets.interactive.widget_from_abbrev(choices, defaults[name].default)
        for name, choices in ranges.items()
    }
    picture = ipywidgets.Image(layout={"max_width": "100%", "align_self": "flex-start"})

    def redraw(_: Any = None) -> None:
        figure = draw(**{name: control.value for name, control in controls.items()}).figure
        plt.close(figure)
        figure.savefig(png := io.BytesIO(), format="png")
        picture.value = png.getvalue()

    for name, control in controls.items():
        control.description, control.continuous_update = name, False
        control.style.description_width = "initial"
        control.observe(redraw, "value")
    redraw()
    still = base64.b64encode(picture.value).decode()
    html = f'{_ONE_PICTURE}<img class="still-picture" alt="A figure" src="data:image/png;base64,{still}">'
    display({"text/html": html, "image/png": still}, raw=True)
    box = ipywidgets.VBox([picture, *controls.values()])
    view = {"model_id": box.model_id, "version_major": 2}
    display({"application/vnd.jupyter.widget-view+json": view, "text/plain": ""}, raw=True)


def listen(*recordings: Recording) -> None:
    """A player for each recording, all on one scale so that louder stays louder."""
    from IPython.display import Audio, display

    peak = max(abs(recording.signal).max() for recording in recordings)
    for recording in recordings:
        print(recording.name)
        display(
            Audio(0.5 * recording.signal / peak, rate=recording.sample_rate_hz, normalize=False)
        )
