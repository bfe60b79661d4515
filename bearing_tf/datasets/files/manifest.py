"""Say what each of a user's files is: through a manifest, folders named by class, or options."""

import csv
import math
import os
import re
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from bearing_tf.datasets.files.delimited import as_text, fields_of, separator_of
from bearing_tf.datasets.files.folders import expand, list_recordings
from bearing_tf.datasets.files.reader import read_recordings
from bearing_tf.signals import BEARINGS, FaultOrders, Recording
from bearing_tf.signals.severity import UNITS, ZONE_LIMITS, unit_named
from bearing_tf.storage import PathLike

_MAX_BYTES = 50_000_000
_MAKERS = "skf|fag|ina|nsk|ntn|koyo|nachi|snr|timken|zkl|nke"


@dataclass(frozen=True)
class Entry:
    """One file and what is known of it, as the user wrote it. These are a manifest's columns.

    Attributes:
        file: Its path; in a manifest, from the manifest's own folder.
        rpm: Shaft speed.
        bearing: A bearing number in `BEARINGS`.
        orders: Or BPFO, BPFI, BSF and FTF.
        geometry: Or the ball count, ball diameter, pitch diameter and any contact angle.
        label: Its class.
        bearing_id: Names the physical bearing.
        machine: What a report calls it.
        signal_unit: As the option `--unit`.
        sample_rate, columns, machine_class: As the options of those names.

    Example:
        >>> from bearing_tf.datasets import Entry
        >>> Entry(rpm="1480", bearing="6205").metadata()["shaft_rpm"]
        1480.0
    """

    file: str = ""
    rpm: str | None = None
    bearing: str | None = None
    orders: str | None = None
    geometry: str | None = None
    label: str | None = None
    bearing_id: str | None = None
    sample_rate: str | None = None
    columns: str | None = None
    machine: str | None = None
    signal_unit: str | None = None
    machine_class: str | None = None

    def read(self) -> Recording:
        """Its one channel."""
        if "," in (self.columns or ""):
            raise ValueError(f"{self.file}: this command reads one channel, not {self.columns}")
        return self.read_channels()[0]

    def read_channels(self) -> list[Recording]:
        """The channels that `columns` names, or else the file's first."""
        try:
            rate_hz, metadata = _number("sample_rate", self.sample_rate), self.metadata()
        except ValueError as error:
            raise ValueError(f"{self.file}: {error}") from None
        columns = self.columns and [name.strip() for name in self.columns.split(",")]
        found = read_recordings(self.file, columns=columns, sample_rate_hz=rate_hz, **metadata)
        return found if columns else found[:1]

    def metadata(self) -> dict[str, Any]:
        """The fields of its `Recording`. Raises if any cell cannot be understood."""
        unit = self.signal_unit and unit_named(self.signal_unit)
        if self.signal_unit and not unit:
            raise ValueError(
                f"the unit must be one of {', '.join(UNITS)}, not {self.signal_unit!r}"
            )
        self.iso_class()
        return {
            "shaft_rpm": _number("rpm", self.rpm),
            "orders": self.fault_orders(),
            "fault": self.label,
            "bearing": self.bearing_id,
            "unit": unit,
        }

    def iso_class(self) -> str | None:
        """The key of `ZONE_LIMITS`, however it was spaced or capitalised."""
        if not self.machine_class:
            return None
        for name in ZONE_LIMITS:
            if name.replace("-", "") == re.sub(r"[\W_]", "", self.machine_class.lower()):
                return name
        raise ValueError(
            f"the machine class must be one of {', '.join(ZONE_LIMITS)}, not {self.machine_class!r}"
        )

    def fault_orders(self) -> FaultOrders | None:
        if self.orders:
            orders = FaultOrders(*_numbers("orders", self.orders, 4))
            if not (0 < orders.ftf < 1 < orders.bpfo < orders.bpfi < 60 and orders.bsf > 0):
                raise ValueError(
                    f"orders must be BPFO,BPFI,BSF,FTF in multiples of the shaft speed, such as "
                    f"3.58,5.42,2.36,0.40, but are {self.orders}"
                )
            return orders
        if self.geometry:
            balls, *sizes = _numbers("geometry", self.geometry, 3, 4)
            return FaultOrders.from_geometry(round(balls), *sizes)
        if self.bearing:
            for number, orders in BEARINGS.items():
                # A maker's name may go before, and seals after; NU6205 is a roller bearing.
                if re.fullmatch(
                    rf"({_MAKERS})?[\W_]*{number}(\D.*)?", self.bearing.strip().lower()
                ):
                    return orders
            raise ValueError(
                f"bearing {self.bearing!r} is not one of {', '.join(BEARINGS)}; give its orders or "
                "geometry from the maker's data sheet"
            )
        return None


def entries_of_files(arguments: list[str], defaults: Entry) -> tuple[list[Entry], int]:
    """An entry for each file, folder content or pattern match, and the stray count."""
    paths, strays = expand(arguments)
    return [replace(defaults, file=str(path)) for path in paths], strays


def entries_of_classes(folder: PathLike, defaults: Entry) -> tuple[list[Entry], int]:
    """`folder/CLASS/FILE`, or `folder/CLASS/PHYSICAL_BEARING/FILE`; and the stray count."""
    entries, strays = [], 0
    for each in _subfolders(Path(folder).expanduser()):
        for place in (each, *_subfolders(each)):
            paths, left_out = list_recordings(place)
            bearing_id = None if place == each else place.name
            labelled = replace(defaults, label=each.name, bearing_id=bearing_id)
            entries += [replace(labelled, file=str(path)) for path in paths]
            strays += left_out
    return entries, strays


def read_manifest(path: PathLike, defaults: Entry | None = None) -> list[Entry]:
    """A CSV with a `file` column and any others of `Entry`. Empty cells take the defaults.

    Args:
        path: The manifest.
        defaults: What holds where a cell is empty.

    Example:
        >>> from pathlib import Path
        >>> from bearing_tf.datasets import read_manifest
        >>> _ = Path("survey.csv").write_text("file,rpm\\npump.csv,1480")
        >>> read_manifest("survey.csv")[0].rpm
        '1480'
    """
    path, defaults = Path(path).expanduser(), defaults or Entry()
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(f"{path} is over {_MAX_BYTES:,} bytes, too large for a manifest.")
    text = as_text(path.read_bytes())
    header, rows = _table(path, text)
    known = [field.name for field in fields(Entry)]
    entries, spellings = [], dict[str, str]()
    for row in rows:
        cells = {
            name: cell for name, cell in zip(header, row, strict=False) if cell and name in known
        }
        if any(row[len(header) :]) or "file" not in cells:
            raise ValueError(
                f"{path} has a row with no file, or with more cells than the header: {row}."
            )
        for name in {"label", "bearing_id"} & set(cells):  # `Inner` and `inner` are one class
            cells[name] = spellings.setdefault(name + cells[name].casefold(), cells[name])
        own_geometry = {"bearing", "orders", "geometry"} & set(cells)
        base = (
            replace(defaults, bearing=None, orders=None, geometry=None)
            if own_geometry
            else defaults
        )
        cells["file"] = str(path.parent / os.path.expanduser(cells["file"].replace("\\", "/")))
        entries.append(replace(base, **cells))
    if typos := [
        name for name in header if name not in known and get_close_matches(name, known, cutoff=0.8)
    ]:
        raise ValueError(f"{path} has a column {typos[0]!r}; the columns are {', '.join(known)}.")
    return entries


def _table(path: Path, text: str) -> tuple[list[str], list[list[str]]]:
    """The header is the first row that has a `file` cell.

    A row of units below it, which names no file, is passed over.
    """
    lines = text.splitlines(keepends=True)
    for at, line in enumerate(lines[:50]):
        separator = separator_of([line]).strip(" ") or ","  # names of files hold spaces
        header = [re.sub("[ -]", "_", cell.lower()) for cell in fields_of(line, separator)]
        if "file" in header:
            reader = csv.reader(lines[at + 1 :], delimiter=separator, skipinitialspace=True)
            rows = [cells for row in reader if any(cells := [cell.strip() for cell in row])]
            units = [row[header.index("file") :][:1] == [""] for row in rows[:1]]
            return header, rows[any(units) :]
    raise ValueError(f"{path} is not a manifest: it needs a header with a column `file`.")


def _subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir() and path.name[0] not in "._")


def _number(name: str, text: str | None) -> float | None:
    """Speeds and sample rates are over 100, so `1,797` and `12.000` can only hold thousands."""
    text = text and re.sub(r"^([1-9]\d?)[., '\xa0](\d{3})(?=$|[.,])", r"\1\2", text)
    return _numbers(name, text.replace(",", "."), 1)[0] if text else None


def _numbers(name: str, text: str, *counts: int) -> list[float]:
    """Separated by commas, or by spaces or semicolons, which allow decimal commas."""
    parts = re.split(r"[;\s]+", text.replace(", ", " ").strip())
    parts = text.split(",") if len(parts) == 1 else [part.replace(",", ".") for part in parts]
    try:
        numbers = [float(part) for part in parts]
    except ValueError:
        numbers = []
    if len(numbers) not in counts or not all(0 <= number < math.inf for number in numbers):
        raise ValueError(
            f"{name} must be {' or '.join(map(str, counts))} number(s), but is {text!r}"
        )
    return numbers
