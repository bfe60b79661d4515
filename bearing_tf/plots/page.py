"""A self-contained HTML report from one of `templates`, which escape all text that they are given."""

import base64
import io
from datetime import date
from typing import Any

import jinja2
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from bearing_tf.diagnosis.envelope.status import STATUSES


def render(template: str, title: str, statuses: list[str], **values: Any) -> str:
    """The page opens with its title, today's date, and a count of each status."""
    loader = jinja2.PackageLoader("bearing_tf.plots")
    pages = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    pages.filters |= {"day": day, "decibels": lambda db: "" if db is None else f"{db:+z.0f} dB"}
    values |= {"title": title, "statuses": statuses, "today": date.today(), "STATUSES": STATUSES}
    return pages.get_template(template).render(values)


def day(when: date | None) -> str:
    return f"{when.day} {when:%b %Y}" if when else ""


def picture(figure: Figure) -> str:
    """The figure as the source of an image inside the page."""
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    file = io.BytesIO()
    Image.frombytes("RGBA", size, pixels).quantize(48).save(file, "png")  # a fifth of the bytes
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
