"""The parts of a self-contained HTML report. Text from the user goes through `escape`."""

import base64
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from html import escape
from pathlib import Path
from string import Template

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from bearing_tf.diagnosis.envelope.status import STATUSES

# Each status differs in its sign, its word and its border, so that none depends on colour.
_SIGNS = dict(zip(STATUSES, "▲◆✓", strict=True))


def page(title: str, statuses: Iterable[str], lead: str, body: str) -> str:
    """A whole page, which opens with today's date, a sentence, and a count of each status."""
    counts = Counter(statuses)
    template = Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8"))
    return template.substitute(
        title=escape(title),
        today=day(date.today()),
        lead=escape(lead),
        counts=" ".join(badge(status, f"{counts[status]} {status}") for status in STATUSES),
        body=body,
    )


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def badge(status: str, text: str | None = None) -> str:
    return f'<b class="{status}">{_SIGNS[status]} {escape(text or status.capitalize())}</b>'


def table(kind: str, heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Of cells that are HTML already. Each carries its heading, which a phone shows beside it."""
    lines = (
        "".join(
            f'<td data-head="{head}">{cell}</td>' for head, cell in zip(heads, row, strict=True)
        )
        for row in rows
    )
    return (
        f'<table class="{kind}"><thead><tr>{"".join(f"<th>{head}</th>" for head in heads)}</tr></thead>'
        f"<tbody>{''.join(f'<tr>{line}</tr>\n' for line in lines)}</tbody></table>"
    )


def sparkline(days: Sequence[date], levels_db: Sequence[float]) -> str:
    """A small line through two or more days. Its scale spans at least 20 dB, so scatter looks flat."""
    times = np.array([each.toordinal() for each in days])
    low = min(0, *levels_db)
    xs = np.interp(times, [times.min(), times.max()], [3, 77])
    ys = np.interp(levels_db, [low, max(low + 20, *levels_db)], [21, 3])
    points = " ".join(f"{x:.0f},{y:.0f}" for x, y in zip(xs, ys, strict=True))
    return (
        f'<svg viewBox="0 0 80 24" width="80" height="24" aria-hidden="true"><polyline points="{points}"/>'
        f'<circle cx="{xs[-1]:.0f}" cy="{ys[-1]:.0f}" r="2.5"/></svg>'
    )


def picture(figure: Figure, description: str) -> str:
    """The figure as an image inside the page."""
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    file = io.BytesIO()
    Image.frombytes("RGBA", size, pixels).quantize(48).save(file, "png")  # a fifth of the bytes
    source = "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
    return f'<img alt="{escape(description)}" src="{source}">'
