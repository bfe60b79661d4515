"""Say what each of a user's files is: through a manifest, folders named by class, or options."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from bearing_tf.datasets.files import bearings
from bearing_tf.datasets.files.dates import in_iso
from bearing_tf.datasets.files.folders import expand
from bearing_tf.datasets.files.reader import read_recordings
from bearing_tf.datasets.files.sheets import numbers_in, read_sheet
from bearing_tf.signals import FaultOrders, Recording
from bearing_tf.signals.severity import UNITS, ZONE_LIMITS, unit_named
from bearing_tf.storage import PathLike

_HEADINGS = {
    "file": r"file_?(name|path)|path",
    "rpm": r"((shaft|running|motor|rotation\w*)_)?(speed_|rpm_)?(rpm|(1|r|rev|u)_min|min(_1|_¹)?)",
    "bearing": rf"(?=bearing)({bearings.BEARING_HEADING})",
    "sample_rate": r"(sampl(e|ing)_?(rate|freq(uency)?)|fs)(_(hz|1_s|s_s|sps))?",
    "columns": r"column|channels?",
    "machine": r"(machine|asset|equipment)(_(name|id|tag))?",
    "signal_unit": r"(signal_)?units?",
    "machine_class": r"iso_class",
    "geometry": r"(bearing_)?geometry(_mm)?",
    "baseline": r"baseline_(file|path|recording)",
    "date": r"((measure|record|survey)\w*_)?date(_?time)?(_utc|_recorded|_[dmyhs_]+)?|timestamp",
}
# To pass over `Speed (Hz)` would judge every file at the default speed, with no sign of it.
_ALIKE = {"rpm": r"speed|rpm|(shaft|rot).*(hz|freq)", "sample_rate": r"sampl.*(rate|fr)|^fs"}


@dataclass(frozen=True)
class Entry:
    """One file and what is known of it, as the user wrote it. These are a manifest's columns.

    Attributes:
        file: Its path; in a manifest, from the manifest's own folder.
        rpm: Shaft speed.
        bearing: A bearing number in `bearing_table` or in `BEARINGS`.
        orders: Or BPFO, BPFI, BSF and FTF.
        geometry: Or the ball count, ball diameter, pitch diameter and any contact angle.
        label: Its class.
        bearing_id: Names the physical bearing.
        machine: What a report calls it.
        signal_unit: As the option `--unit`.
        sample_rate, columns, machine_class, bearing_table: As the options of those names.
        baseline: The path of an earlier recording of the machine, as for `file`.
        date: When it was recorded. `read_manifest` stores it in ISO form.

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
    bearing_table: str | None = None
    baseline: str | None = None
    date: str | None = None

    def read(self) -> Recording:
        """Its one channel."""
        if "," in (self.columns or ""):
            raise ValueError(f"{self.file}: this command reads one channel, not {self.columns}")
        return self.read_channels()[0]

    def read_channels(self, checked: bool = True) -> list[Recording]:
        """The channels that `columns` names, or else the file's first; see `read_recordings`."""
        try:
            options = self.metadata() | {"sample_rate_hz": _number("sample_rate", self.sample_rate)}
        except ValueError as error:
            raise ValueError(f"{self.file}: {error}") from None
        columns = self.columns and [name.strip() for name in self.columns.split(",")]
        found = read_recordings(self.file, columns=columns, checked=checked, **options)
        return found if columns else found[:1]

    def recorded_at(self) -> datetime | None:
        """Its `date` with no time zone; a time that names its zone is converted to UTC."""
        iso = self.date and in_iso({self.date}, self.file)[self.date]
        return datetime.fromisoformat(iso) if iso else None

    def metadata(self) -> dict[str, Any]:
        """The fields of its `Recording`. Raises if any cell cannot be understood."""
        self.iso_class()
        return {
            "shaft_rpm": _number("rpm", self.rpm),
            "orders": self.fault_orders(),
            "fault": self.label,
            "bearing": self.bearing_id,
            "unit": _one_of(UNITS, "unit", self.signal_unit, unit_named),
        }

    def iso_class(self) -> str | None:
        """The key of `ZONE_LIMITS`, however it was spaced or capitalised."""
        return _one_of(ZONE_LIMITS, "machine class", self.machine_class, _letters)

    def fault_orders(self) -> FaultOrders | None:
        """From its orders, geometry or bearing number, in that order of precedence."""
        table = Path(self.bearing_table).expanduser() if self.bearing_table else None
        own = bearings.read_bearings(table.absolute(), table.stat().st_mtime_ns) if table else {}
        if self.orders or self.geometry:
            return bearings.orders_from(self.orders, self.geometry)
        return bearings.orders_of(self.bearing, own) if self.bearing else None


def entries_of_files(arguments: list[str], defaults: Entry) -> tuple[list[Entry], int]:
    """An entry for each file, folder content or pattern match, and the stray count."""
    paths, strays = expand(arguments)
    return [replace(defaults, file=str(path)) for path in paths], strays


def entries_of_source(source: PathLike, defaults: Entry) -> tuple[list[Entry], int]:
    """A manifest, or a folder of `CLASS/FILE` or `CLASS/PHYSICAL_BEARING/FILE`; and the stray count."""
    if not (folder := Path(source).expanduser()).is_dir():
        return read_manifest(source, defaults), 0
    entries = []
    for each in _subfolders(folder):
        for place, bearing_id in [(each, None), *((one, one.name) for one in _subfolders(each))]:
            labelled = replace(defaults, label=each.name, bearing_id=bearing_id)
            entries += entries_of_files([str(place)], labelled)[0]
    return entries, sum(path.is_file() for path in folder.rglob("*")) - len(entries)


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
    known = [field.name for field in fields(Entry)]
    rows = read_sheet(path, {name: _HEADINGS.get(name, name) for name in known})
    filled = {name for row in rows for name in row}
    for heading in sorted(filled.difference(known)):
        meant = [name for name in _ALIKE if re.search(_ALIKE[name], heading.lower())]
        meant += get_close_matches(re.split(r" *[(\[]", heading.lower())[0], known, cutoff=0.8)
        for name in set(meant) - filled - {"bearing_table"}:  # `bearing_temp` is no slip for it
            raise ValueError(
                f"{path} has a column {heading!r} that is not understood. If it is `{name}`, call "
                "it that, with speeds in rpm and sample rates in Hz; if not, rename it."
            )
    dates = in_iso({row["date"] for row in rows if "date" in row}, str(path))
    entries, spellings = [], dict[str, str]()
    for row in rows:
        cells: dict[str, Any] = {name: row[name] for name in known if name in row}
        for name in {"label", "bearing_id"} & set(row):  # `Inner` and `inner` are one class
            cells[name] = spellings.setdefault(name + row[name].casefold(), row[name])
        for name in {"file", "baseline", "bearing_table"} & set(row):
            cells[name] = str(path.parent / os.path.expanduser(row[name].replace("\\", "/")))
        if {"bearing", "orders", "geometry"} & set(row):
            cells = dict.fromkeys(("bearing", "orders", "geometry")) | cells
        cells["date"] = dates.get(row.get("date", ""), defaults.date)
        entries.append(replace(defaults, **cells))
    return entries


def _one_of(keys: dict, name: str, text: str | None, plain: Callable) -> str | None:
    """The key that the text is a spelling of, since `plain` makes both the same."""
    found = next((key for key in keys if text and plain(key) == plain(text)), None)
    if text and not found:
        raise ValueError(f"the {name} must be one of {', '.join(keys)}, not {text!r}")
    return found


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def _subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir() and path.name[0] not in "._")


def _number(name: str, text: str | None) -> float | None:
    """Speeds and sample rates are over 100, so `1,797` and `12.000` can only hold thousands."""
    text = text and re.sub(r"^([1-9]\d?)[., '\xa0](\d{3})(?=$|[.,])", r"\1\2", text)
    return numbers_in(name, text.replace(",", "."), 1)[0] if text else None
