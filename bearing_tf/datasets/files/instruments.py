"""The formats of analysers and loggers: Universal File 58, TDMS and LabVIEW's text."""

from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from bearing_tf.datasets.files.delimited import as_text
from bearing_tf.datasets.files.table import Refused, Table, check_size
from bearing_tf.datasets.files.time_axis import LOWEST_RATE_HZ, seconds_in

# Data set 58's pairs of function type and abscissa type: 0 is unknown, and 1 and 17 are time.
_TIME_RECORDS = {(1, 17), (0, 17), (1, 0), (1, 1)}
_MOTIONS = {11: "m/s", 12: "m/s^2"}
_OTHER_ORDINATES = {3: "strain", 5: "K", 8: "m", 9: "N", 13: "N", 15: "Pa", 19: "rpm"}


def read_universal(path: Path) -> Table:
    """Each time record (data set 58) is one channel, in the units of the data set 164 before it."""
    import pyuff

    file, table, per_metre = pyuff.UFF(str(path)), Table({}), None
    for at in np.flatnonzero(np.isin(file.get_dataset_types(), (58, 164))):
        record = file.read_datasets(int(at))
        per_metre = record.get("length", per_metre)
        if (record.get("func_type"), record.get("abscissa_spec_data_type")) not in _TIME_RECORDS:
            continue
        values, kind = record["data"][: record["num_pts"]], record["ordinate_spec_data_type"]
        if len(values) < record["num_pts"]:
            raise ValueError(f"{len(values)} of {record['num_pts']} samples are there")
        labels = ("id1", "ordinate_axis_units_lab", "abscissa_axis_units_lab")
        name, unit, time_unit = (record[each].strip().removeprefix("NONE") for each in labels)
        if not unit and per_metre and kind in _MOTIONS:  # the format puts a record's label first
            values, unit = values / per_metre, _MOTIONS[kind]
        if not record["abscissa_spacing"]:
            table.add("time", record["x"], time_unit)
        step_s = record["abscissa_inc"] * record["abscissa_spacing"] * seconds_in(time_unit or "s")
        table.add(name, values, unit or _OTHER_ORDINATES.get(kind, ""), step_s)
    if not table.columns:
        raise Refused("is a Universal File with no time waveform; export one as data set 58")
    return table


def read_tdms(path: Path) -> Table:
    import nptdms

    table, history = Table({}), _tdms_history(path)
    with nptdms.TdmsFile.open(path) as file:
        if file.file_status.incomplete_final_segment:
            raise ValueError("its last segment is incomplete")
        channels = [channel for group in file.groups() for channel in group.channels()]
        check_size(sum(map(len, channels)))
        for channel in filter(len, channels):
            name, stated = f"{channel.group_name}.{channel.name}", channel.properties
            if not (unit_s := seconds_in(stated.get("wf_xunit_string") or "s")):
                continue  # a spectrum, or a function of angle
            step_s = stated.get("wf_increment", 0) * unit_s
            _check_joined(history[channel.path, "wf_start_time"], step_s)
            _check_joined(history[channel.path, "wf_start_offset"], step_s, unit_s)
            table.add(name, channel[:], stated.get("unit_string", ""), step_s)
    return table


def _tdms_history(path: Path) -> dict[tuple[str, str], dict]:
    """Each value that a channel's property takes, with the count of samples before it; times in s.

    A segment's properties replace the earlier ones, so npTDMS offers only the last.
    """
    from nptdms.reader import TdmsReader

    history: dict[tuple[str, str], dict] = defaultdict(dict)

    class Reader(TdmsReader):
        def _read_segment_metadata(self, *arguments: Any) -> tuple:
            segment, properties = super()._read_segment_metadata(*arguments)
            for channel, pairs in (properties or {}).items():
                samples = self._get_or_create_object(channel).num_values
                for key, value in pairs:
                    if hasattr(value, "second_fractions"):
                        value = value.seconds + value.second_fractions / 2**64
                    history[channel, key].setdefault(value, samples)
            return segment, properties

    with path.open("rb") as file:
        Reader(file).read_metadata()
    return history


def read_labview(path: Path) -> Table:
    import lvm_read

    # Its `read` unpickles a file beside this one even when told not to.
    file = lvm_read.read_str(as_text(path.read_bytes()))
    segments, table = [file[at] for at in range(file["Segments"])], Table({})
    first, names = segments[0], segments[0]["Channel names"]
    if any(each["Channel names"] != names for each in segments):
        raise Refused("is a LabVIEW file whose segments have different channels; export one")
    if "freq" in str(first.get("X_Dimension")).lower():
        raise Refused("is a spectrum; export the time waveform instead")
    # A header's values start above the first channel, and so never above the first `X_Value`.
    has_x = names[0] == "X_Value"
    units = dict(enumerate(first.get("Y_Unit_Label", []), has_x))
    steps_s = dict(enumerate(first.get("Delta_X", []), has_x))
    step_s = steps_s.get(has_x, 1)
    # Six decimals make 51,200 Hz look like 50,000, in `Delta_X` and in times counted from it.
    coarse = step_s < 1 / LOWEST_RATE_HZ and round(step_s, 6) == step_s
    table.hint_hz = 1 / step_s if coarse and step_s and not has_x else None
    offsets, clocks, samples = dict[float, int](), dict[float, int](), 0
    for each in segments:
        offsets.setdefault(each.get("X0", [0])[0], samples)
        with suppress(KeyError, ValueError):  # the date and time are optional
            moment = f"{each['Date'][0].replace('/', '-')} {each['Time'][0]}Z"
            clocks.setdefault(datetime.fromisoformat(moment).timestamp(), samples)
        samples += len(each["data"])
    _check_joined(offsets, step_s)
    _check_joined(clocks, step_s)
    for at, name in enumerate(names[: -1 if names[-1] == "Comment" else None]):
        values = np.concatenate([each["data"][:, at] for each in segments])
        if name == "X_Value":
            table.add("time", values, "" if coarse or step_s == 1 else "s")
        else:
            table.add(name, values, units.get(at, ""), 0 if coarse else steps_s.get(at, 0))
    return table


def _check_joined(starts: dict[float, int], step_s: float, unit_s: float = 1) -> None:
    """Refuse a waveform unless each segment starts where the samples before it end."""
    for (before, first), (after, last) in pairwise(starts.items()):
        gap_s = (after - before) * unit_s - (last - first) * step_s
        slack_s = (last - first) * (step_s / 100 + 5e-7)  # the step may be cut to six decimals
        if 0 < step_s <= 1 / LOWEST_RATE_HZ and 0 < slack_s < abs(gap_s):
            raise Refused(f"holds separate captures, {gap_s:.5g} s apart; save each on its own")
