"""Units and time in LabVIEW, TDMS and Universal files."""

import nptdms
import numpy as np
import pytest
import pyuff

from bearing_tf.datasets import read_recording

RATE = 12_800
X = np.random.default_rng(0).normal(size=RATE // 10).round(4)


def labview(path, *, x_columns="No", step="7.812500E-5", starts=((0, "09:00:00"),)):
    """Two channels in LabVIEW's layout, where a header's first value follows its tag at once."""
    both = "\t\t" if x_columns == "Multi" else "\t"
    lines = ["LabVIEW Measurement\t", "Separator\tTab", f"X_Columns\t{x_columns}"]
    lines += ["***End_of_Header***\t"]
    for offset, clock in starts:
        header = {"Date": "2024/03/05", "Time": clock, "X0": offset, "Delta_X": step}
        lines += ["\t", f"Channels\t2{both}{both}", f"Y_Unit_Label\tg{both}m/s^2\t"]
        lines += [f"{tag}\t{value}{both}{value}\t" for tag, value in header.items()]
        lines += ["***End_of_Header***\t", f"X_Value\tA{both[1:] and '\tX_Value'}\tB\tComment"]
        for at, value in enumerate(X):
            time = "" if x_columns == "No" else f"{offset + at * float(step):.6f}"
            lines += [f"{time}\t{value}{both[1:] and '\t' + time}\t{value}"]
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.mark.parametrize("x_columns", ["No", "One", "Multi"])
def test_each_labview_channel_has_its_own_unit(tmp_path, x_columns):
    path = labview(tmp_path / "a.lvm", x_columns=x_columns)
    assert [read_recording(path, column=name).unit for name in "AB"] == ["g", "m/s^2"]
    with pytest.raises(ValueError, match="is sampled at 12800"):
        read_recording(path, column="A", sample_rate_hz=25_600)


@pytest.mark.parametrize("x_columns", ["No", "One", "Multi"])
def test_a_step_of_six_decimals_does_not_overrule_the_user(tmp_path, x_columns):
    path = labview(tmp_path / "a.lvm", x_columns=x_columns, step="0.000020")
    assert read_recording(path, column="A", sample_rate_hz=51_200).sample_rate_hz == 51_200
    assert read_recording(path, column="A").sample_rate_hz == 50_000


@pytest.mark.parametrize("step", ["7.812500E-5", "0.000078"])
@pytest.mark.parametrize(
    ("second", "joined"),
    [
        ((0.1, "09:00:00.1"), True),
        ((0, "09:00:00,1000000000000000055"), True),
        ((0.1, "09:00:00"), True),
        ((3600, "09:00:00"), False),
        ((0, "10:00:00"), False),
        ((0.11, "09:00:00.11"), False),
    ],
)
def test_labview_segments_are_joined_only_without_a_gap(tmp_path, step, second, joined):
    path = labview(tmp_path / "a.lvm", step=step, starts=[(0, "09:00:00"), second])
    if joined:
        assert len(read_recording(path, column="A").signal) == 2 * len(X)
    else:
        with pytest.raises(ValueError, match="separate captures"):
            read_recording(path, column="A")


def tdms(path, *segments):
    for properties in segments:
        with nptdms.TdmsWriter(path, mode="a") as file:
            stated = {"wf_increment": 1 / RATE} | properties
            file.write_segment([nptdms.ChannelObject("Run", "ai0", X, stated)])
    return path


@pytest.mark.parametrize(("unit", "seconds"), [("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("", 1)])
def test_a_tdms_step_is_in_its_own_unit(tmp_path, unit, seconds):
    path = tdms(tmp_path / "a.tdms", {"wf_increment": 1 / RATE / seconds, "wf_xunit_string": unit})
    assert read_recording(path).sample_rate_hz == RATE


def at(milliseconds):
    return {"wf_start_time": np.datetime64("2024-03-05T09:00") + np.timedelta64(milliseconds, "ms")}


@pytest.mark.parametrize(
    "segments",
    [
        [at(0), {}, {}],
        [at(0), at(0), at(0)],
        [at(0), at(100), at(200)],
        [at(0), at(0), at(200)],
        [{"wf_start_offset": each} for each in (0.0, 0.1, 0.2)],
    ],
)
def test_contiguous_tdms_segments_are_one_waveform(tmp_path, segments):
    assert len(read_recording(tdms(tmp_path / "a.tdms", *segments)).signal) == 3 * len(X)


@pytest.mark.parametrize(
    "segments",
    [
        [at(0), at(3_600_000)],
        [at(0), at(100), at(250)],
        [{"wf_start_offset": 0.0}, {"wf_start_offset": 60.0}],
    ],
)
def test_appended_tdms_captures_are_not(tmp_path, segments):
    with pytest.raises(ValueError, match="separate captures"):
        read_recording(tdms(tmp_path / "a.tdms", *segments))


def universal(path, per_metre=None, **fields):
    record = dict.fromkeys(("rsp_node", "rsp_dir", "ref_node", "ref_dir", "func_type"), 1)
    record |= {"type": 58, "binary": 0, "id1": "Pump", "data": X, "x": np.arange(len(X)) / RATE}
    record |= {"abscissa_spacing": 1, "abscissa_spec_data_type": 17, "orddenom_spec_data_type": 0}
    units = {"type": 164, "units_code": 9, "force": 1.0, "temp": 1.0, "temp_offset": 273.15}
    before = [units | {"length": per_metre}] if per_metre else []
    pyuff.UFF(str(path)).write_datasets([*before, record | fields], mode="overwrite")
    return path


@pytest.mark.parametrize(
    ("per_metre", "kind", "label", "unit", "scale"),
    [
        (1000.0, 12, "NONE", "m/s^2", 1e-3),
        (39.37, 11, "NONE", "m/s", 0.0254),
        (1000.0, 12, "g", "g", 1),
        (1000.0, 0, "NONE", None, 1),
        (None, 12, "NONE", None, 1),
    ],
)
def test_a_universal_file_is_in_its_own_units(tmp_path, per_metre, kind, label, unit, scale):
    fields = {"ordinate_spec_data_type": kind, "ordinate_axis_units_lab": label}
    recording = read_recording(universal(tmp_path / "a.uff", per_metre, **fields))
    assert (recording.unit, recording.sample_rate_hz) == (unit, RATE)
    assert recording.signal.std() == pytest.approx(scale * X.std(), rel=1e-4)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"func_type": 7}, "no time waveform"),  # an autocorrelation, whose axis is time too
        ({"abscissa_spec_data_type": 18}, "no time waveform"),
        ({"ordinate_spec_data_type": 13}, r"Pump \(N\) that is not acceleration"),
        ({"ordinate_spec_data_type": 8}, r"Pump \(m\) that is not acceleration"),
    ],
)
def test_a_universal_record_of_something_else_is_refused(tmp_path, fields, cause):
    with pytest.raises(ValueError, match=cause):
        read_recording(universal(tmp_path / "a.uff", **fields))
