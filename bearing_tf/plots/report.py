"""One self-contained HTML page that shows why each verdict was given."""

import base64
import io
from html import escape

import numpy as np
import scipy.signal
from matplotlib.figure import Figure

from bearing_tf.diagnosis.envelope import Diagnosis
from bearing_tf.plots.signals import plot_envelope, plot_signal
from bearing_tf.plots.style import ORANGE
from bearing_tf.signals import Recording

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Bearing diagnosis</title>
<style>body {{ font-family: sans-serif; max-width: 70em; margin: 2em auto }}
img {{ width: 100% }}</style>
<h1>Bearing diagnosis</h1>
<p>A defect is struck at a rate that the bearing's geometry sets. In the right-hand panel it shows
as peaks on, or within a few percent of, one set of marked lines.</p>
{}
</html>
"""


def plot_diagnosis(recording: Recording, diagnosis: Diagnosis, axes: list) -> list:
    """Three panels: the signal, the band that was chosen, and that band's envelope spectrum."""
    assert recording.shaft_rpm
    shaft_hz, rate_hz, band = recording.shaft_rpm / 60, recording.sample_rate_hz, diagnosis.band
    plot_signal(recording.signal[: int(4 * rate_hz / shaft_hz)], rate_hz, "Four turns", axes[0])
    axes[0].set_ylabel("acceleration (the file's unit)")
    start = recording.signal[:1_000_000]
    hertz, power = scipy.signal.welch(start, rate_hz, nperseg=min(1024, len(start)))
    axes[1].plot(hertz[1:], 10 * np.log10(power[1:] + 1e-30), linewidth=0.7)
    axes[1].axvspan(*band.band_hz, color=ORANGE, alpha=0.3)
    axes[1].set(xlabel="frequency (Hz)", ylabel="power density (dB)", title="The band chosen")
    faults = {fault: each / shaft_hz for fault, each in recording.fault_frequencies_hz.items()}
    plot_envelope(band.hertz / shaft_hz, band.depth, faults, "modulation depth", axes[2])
    axes[2].set_title(f"Verdict: {diagnosis.verdict}")
    return axes


def report_section(recording: Recording, diagnosis: Diagnosis) -> str:
    """One recording's part of the page."""
    figure, picture = Figure((13, 3.2), layout="constrained"), io.BytesIO()
    plot_diagnosis(recording, diagnosis, list(figure.subplots(1, 3, width_ratios=[1, 1, 2])))
    figure.savefig(picture, format="png", dpi=90)
    source = "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
    image = f'<img alt="Signal, spectrum and envelope spectrum" src="{source}">'
    return text_section(recording.name, diagnosis.verdict, diagnosis.reason) + image


def text_section(name: str, verdict: str, reason: str) -> str:
    return f"<h2>{escape(name)}: {escape(verdict)}</h2><p>{escape(reason)}</p>"


def report_page(sections: list[str]) -> str:
    return _PAGE.format("\n".join(sections))
