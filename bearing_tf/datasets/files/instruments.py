"""The formats of analysers and loggers: Universal File 58, TDMS and LabVIEW's text."""

import importlib
from pathlib import Path
from types import ModuleType

import numpy as np

from bearing_tf.datasets.files.delimited import as_text
from bearing_tf.datasets.files.table import Table, check_size


class NoWaveform(ValueError):
    """An intact file that holds something else."""


def read_universal(path: Path) -> Table:
    """Each time record (data set 58) is one channel."""
    file, table = _library("pyuff", "a Universal File").UFF(str(path)), Table({})
    for at in np.flatnonzero(file.get_dataset_types() == 58):
        record = file.read_datasets(int(at))
        is_time = record["func_type"] == 1 or record["abscissa_spec_data_type"] == 17
        if not is_time or np.iscomplexobj(record["data"]):
            continue
        if len(record["data"]) < record["num_pts"]:
            raise ValueError(f"{len(record['data'])} of {record['num_pts']} samples are there")
        name = _with_unit(record["id1"], record["ordinate_axis_units_lab"])
        unit = record["abscissa_axis_units_lab"].strip().lower()
        rate_hz = None
        if record["abscissa_spacing"]:
            rate_hz = {"ms": 1e3, "us": 1e6}.get(unit, 1) / record["abscissa_inc"]
        else:
            table.add(_with_unit("time", unit), record["x"])
        table.add(name, record["data"][: record["num_pts"]], rate_hz)
    if not table.columns:
        raise NoWaveform("is a Universal File with no time waveform; export one as data set 58")
    return table


def read_tdms(path: Path) -> Table:
    table = Table({})
    with _library("nptdms", "a TDMS file").TdmsFile.open(path) as file:
        if file.file_status.incomplete_final_segment:
            raise ValueError("its last segment is incomplete")
        channels = [channel for group in file.groups() for channel in group.channels()]
        check_size(sum(map(len, channels)))
        for channel in filter(len, channels):
            properties = channel.properties
            if properties.get("wf_xunit_string", "s").lower() == "hz":
                continue
            step_s = properties.get("wf_increment", 1)  # LabVIEW writes 1 where it knows none
            name = _with_unit(
                f"{channel.group_name}.{channel.name}", properties.get("unit_string", "")
            )
            table.add(name, channel[:], 1 / step_s if 0 < step_s != 1 else None)
    return table


def read_labview(path: Path) -> Table:
    import lvm_read

    # Its `read` unpickles a file beside this one even when told not to.
    file = lvm_read.read_str(as_text(path.read_bytes()))
    segments, table = [file[at] for at in range(file["Segments"])], Table({})
    first, names = segments[0], segments[0]["Channel names"]
    if any(each["Channel names"] != names for each in segments):
        raise NoWaveform("is a LabVIEW file whose segments have different channels; export one")
    if "freq" in str(first.get("X_Dimension")).lower():
        raise NoWaveform("is a spectrum; export the time waveform instead")
    steps_s = [step for step in first.get("Delta_X", []) if 0 < step != 1]
    units = dict(enumerate(first.get("Y_Unit_Label", []), 1))  # each stands above its column
    for at, name in enumerate(names):
        if name == "Comment":
            continue
        values = np.concatenate([each["data"][:, at] for each in segments])
        if name == "X_Value":
            table.add("time (s)" if steps_s else "time", values)
        else:
            table.add(_with_unit(name, units.get(at, "")), values)
    # `Delta_X` is often cut to six decimals, which is exact only for a round rate.
    if len(set(steps_s)) == 1 and (
        round(steps_s[0], 6) != steps_s[0] or not round(1 / steps_s[0], 3) % 50
    ):
        table.hint_hz = 1 / steps_s[0]
    return table


def _with_unit(name: str, unit: str) -> str:
    name, unit = ("" if each.strip() == "NONE" else each.strip() for each in (name, unit))
    return f"{name} ({unit})".strip() if unit else name


def _library(name: str, what: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        raise ModuleNotFoundError(f"is {what}, which needs a library: pip install {name}") from None
