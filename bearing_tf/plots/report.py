"""One self-contained HTML page for a round of measurements: a summary, then each one's evidence."""

import base64
import io
from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from bearing_tf.diagnosis.envelope import Diagnosis
from bearing_tf.plots.envelope import plot_diagnosis
from bearing_tf.signals import BEARINGS, FAULTS, Recording

_WORDS = {
    "inner": "Inner-race fault",
    "outer": "Outer-race fault",
    "ball": "Ball or roller fault",
    "unsure": "Unsure",
    "healthy": "Healthy",
}


class Item(NamedTuple):
    """One channel's part of the page.

    Attributes:
        machine: Its name.
        row: The row that `bearing-tf diagnose --json` prints for it.
        assumed: The speed, geometry and rate that it was judged with.
        picture: A PNG, if it could be judged.
    """

    machine: str
    row: dict[str, Any]
    assumed: str = ""
    picture: bytes = b""


def report_item(machine: str, row: dict[str, Any], recording: Recording, found: Diagnosis) -> Item:
    """Draw the figure now, so that the recording need not be kept."""
    figure = Figure((5.2, 4.4), dpi=120)
    grid = figure.add_gridspec(
        2, 2, height_ratios=[3, 2], left=0.13, right=0.98, top=0.94, hspace=0.6, wspace=0.45
    )
    axes = [figure.add_subplot(place) for place in (grid[1, 0], grid[1, 1], grid[0, :])]
    for ax in plot_diagnosis(recording, found, axes):
        ax.locator_params(nbins=4)
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    picture = io.BytesIO()
    Image.frombytes("RGBA", size, pixels).quantize(48).save(picture, "png")  # a fifth of the bytes
    return Item(machine, row, _assumed(recording), picture.getvalue())


def report_page(items: Sequence[Item]) -> str:
    """The page, with the worst first."""
    ordered = sorted(items, key=_urgency)
    rated = any(item.row.get("velocity_mm_s") is not None for item in items)
    heads = ["Machine", "Channel", "Verdict", "Probability", *["Velocity"] * rated, "What to do"]
    rows, sections = [], []
    for at, (machine, row, assumed, picture) in enumerate(ordered):
        channel, probability = escape(row.get("channel") or ""), _probability(row)
        cells = [f'<a href="#r{at}">{escape(machine)}</a>', channel, _badge(row), probability]
        cells += [_velocity(row)] * rated + [escape(row["action"])]
        labelled = (
            f'<td data-head="{head}">{cell}</td>' for head, cell in zip(heads, cells, strict=True)
        )
        rows.append(f"<tr>{''.join(labelled)}</tr>")
        details = " ".join(filter(None, [f"File: {row['file']}.", assumed, _odds(row)]))
        source = "data:image/png;base64," + base64.b64encode(picture).decode()
        image = f'<img alt="Envelope spectrum, waveform and spectrum" src="{source}">'
        sections.append(
            f'<section id="r{at}"><div><h2>{escape(machine)}{f", {channel}" if channel else ""}</h2>'
            f"<p>{_badge(row)} {probability}</p><p>{escape(row['reason'])}</p>"
            f'<p class="details">{escape(details)}</p></div>{image if picture else ""}</section>'
        )
    assumptions = {item.assumed for item in items} - {""}
    template = Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8"))
    return template.substitute(
        heads="".join(f"<th>{head}</th>" for head in heads),
        rows="\n".join(rows),
        assumed=escape(assumptions.pop())
        if len(assumptions) == 1
        else "The speed, geometry and sample rate that were assumed stand beside each figure.",
        sections="\n".join(sections),
    )


def _urgency(item: Item) -> tuple[int, float]:
    row = item.row
    if row["verdict"] in FAULTS or row.get("zone") == "D":
        return 0, -(row["probability"] or 0)
    if row["verdict"] == "unsure" or row.get("zone") == "C":
        return 1, row.get("probabilities", {}).get("healthy", 0)
    return 2, row["probability"]


def _badge(row: dict[str, Any]) -> str:
    kind = "fault" if row["verdict"] in FAULTS else row["verdict"]
    return f'<b class="{kind}">{"Not judged" if row.get("error") else _WORDS[row["verdict"]]}</b>'


def _probability(row: dict[str, Any]) -> str:
    return "" if row.get("probability") is None else f"{min(row['probability'], 0.99):.0%}"


def _odds(row: dict[str, Any]) -> str:
    odds = ", ".join(f"{name} {p:.2f}" for name, p in row.get("probabilities", {}).items())
    return odds and f"Probabilities: {odds}."


def _velocity(row: dict[str, Any]) -> str:
    if row.get("velocity_mm_s") is None:
        return ""
    return f"{row['velocity_mm_s']:.2f} mm/s" + (f", zone {row['zone']}" if row["zone"] else "")


def _assumed(recording: Recording) -> str:
    geometry = "no geometry"
    if orders := recording.orders:
        geometry = "orders " + ", ".join(
            f"{k.upper()} {v:.3f}" for k, v in orders._asdict().items()
        )
        geometry += "".join(f" ({name})" for name, known in BEARINGS.items() if known == orders)
    unit = f" in {recording.unit}" if recording.unit else ""
    return (
        f"Assumed: {recording.shaft_rpm:,g} rpm; {geometry}; "
        f"{recording.sample_rate_hz:,g} samples a second{unit}."
    )
