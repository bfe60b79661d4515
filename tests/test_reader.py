import os
import sys
import wave

import h5py
import nptdms
import numpy as np
import pandas as pd
import pytest
import pyuff
import scipy.io
import scipy.io.wavfile
from hypothesis import given
from hypothesis import strategies as st

from bearing_tf.datasets import load_run, make_recording, read_channels, read_recording
from bearing_tf.datasets.files import table
from bearing_tf.datasets.files.folders import expand
from bearing_tf.datasets.files.timeline import list_snapshots, missing_before

RATE = 12_800
X, Y = np.random.default_rng(0).normal(size=(2, 6000)).round(4)
T = np.arange(len(X)) / RATE


def text(*columns, form="%.8g", separator=","):
    return "".join(
        separator.join(form % value for value in row) + "\n" for row in zip(*columns, strict=True)
    )


def assert_reads(source, **options):
    recording = read_recording(source, **options)
    np.testing.assert_allclose(recording.signal, X - X.mean(), atol=1e-4)
    assert recording.sample_rate_hz == pytest.approx(RATE, rel=1e-3)


WITH_TIME = {
    "header": "time,accel\n" + text(T, X),
    "no header": text(T, X),
    "time last": text(X, T),
    "tabs": "t\tg\n" + text(T, X, separator="\t"),
    "padded spaces": text(T, X, form="%14.8f", separator=" "),
    "milliseconds": "Time (ms),a\n" + text(1000 * T, X),
    "rounded": text(T.round(4), X),
    "whole milliseconds": "time_ms,a\n" + text((1000 * T).round(), X),
    "epoch": text(1.7e9 + T, X, form="%.6f"),
    "units row": "Time,Accel\nms,g\n" + text(1000 * T, X),
    "preamble": "Logger 3, site 4\n2024\nGain: 10\n\ntime,a\n" + text(T, X),
    "european": "\ufeffZeit;Wert\r\n"
    + text(T, X, separator=";").replace(".", ",").replace("\n", "\r\n"),
    "empty rows": "t,a\n,\n" + text(T, X).replace("\n", "\n,\n\n", 9) + ",\n",
    "trailing separator": "t;a;\n" + text(T, X, separator=";").replace("\n", ";\n"),
    "index and constant": ",time,a,rpm\n" + text(np.arange(len(X)), T, X, 0 * X + 1797),
    "index, then t": pd.DataFrame({"t": T, "a": X}).to_csv(),
    "footer": "t,a\n" + text(T, X) + "End of data\n",
    "a comment": "t,a\n" + text(T[:900], X[:900])[:-1] + ",valve opened\n" + text(T[900:], X[900:]),
    "long preamble": "Gain 3,10\n" * 50 + "Note: tested\n" * 3000 + "time,a\n" + text(T, X),
    "old Mac": "t,a\r" + text(T, X).replace("\n", "\r"),
    "padded commas": '"Time", "X (100g)"\n' + text(T, X, separator=" , "),
    "wandering clock": text(np.cumsum(1 + 0.01 * np.sin(T / T[-1] * 12 * np.pi)) / RATE, X),
    "names, then units and settings": "X,CH1,Start,Increment,\nSecond,Volt,0,7.8e-05,\n"
    + text(T, X).replace("\n", ",\n"),
    "rate in preamble": "# Sample rate: 12.8 kHz\n" + text(X),
    "timestamps": pd.DataFrame(
        {"at": pd.Timestamp("2024-01-01") + pd.to_timedelta(T, "s"), "a": X}
    ).to_csv(index=False),
}


@pytest.mark.parametrize("content", WITH_TIME.values(), ids=WITH_TIME)
def test_text_that_tells_its_rate(tmp_path, content):
    (tmp_path / "no_extension").write_bytes(content.encode())
    assert_reads(tmp_path / "no_extension")


@pytest.mark.parametrize(
    "content",
    [
        text(X),
        "accel\n" + text(X),
        text(X).replace(".", ","),
        text(np.arange(len(X)), X),
        text(X + 500),
    ],
    ids=["bare", "header", "decimal commas", "index", "offset"],
)
def test_text_that_does_not(tmp_path, content):
    (tmp_path / "a.csv").write_text(content)
    assert_reads(tmp_path / "a.csv", sample_rate_hz=RATE)
    with pytest.raises(ValueError, match=r"a\.csv does not tell its sample rate.*`sample_rate_hz`"):
        read_recording(tmp_path / "a.csv")


def test_binary_formats(tmp_path):
    scipy.io.savemat(tmp_path / "plain.mat", {"signal": X, "Fs": RATE})
    scipy.io.savemat(tmp_path / "struct.mat", {"bearing": {"gs": X, "sr": RATE, "note": "x" * 99}})
    with h5py.File(tmp_path / "v73.mat", "w", userblock_size=512) as file:
        file["bearing/gs"], file["bearing/fs"] = X[None], [[RATE]]
    with (tmp_path / "v73.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    scipy.io.wavfile.write(tmp_path / "a.WAV", RATE, X.astype(np.float32))
    np.save(tmp_path / "a.npy", [T, X])
    paths, _ = expand([tmp_path / "*.*"])
    assert len(paths) == 5
    for path in paths:
        assert_reads(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(tmp_path, encoding):
    (tmp_path / "a.txt").write_text("Zeit (µs),Größe (m/s²)\n" + text(1e6 * T, X), encoding)
    assert_reads(tmp_path / "a.txt", column="größe")
    assert read_recording(tmp_path / "a.txt").unit == "m/s^2"


@pytest.mark.parametrize("encoding", ["cp1251", "gbk", "cp932"])
def test_another_code_page_spoils_only_the_names(tmp_path, encoding):
    (tmp_path / "a.txt").write_text("t,Ускорение\n" + text(T, X), encoding)
    assert_reads(tmp_path / "a.txt")


@pytest.mark.parametrize("times", [1000 * T, 1e6 * T, 739_000 + T / 86_400, np.arange(6000) / 100])
def test_a_time_with_no_unit_is_not_guessed_unless_only_seconds_fit(tmp_path, times):
    scipy.io.savemat(tmp_path / "a.mat", {"time": times, "x": X})
    with pytest.raises(ValueError, match="beyond doubt"):
        read_recording(tmp_path / "a.mat")
    assert_reads(tmp_path / "a.mat", sample_rate_hz=RATE)


def test_the_user_overrules_a_guess(tmp_path, command):
    for variables in ({"fs": 30.0}, {"fs": 48_000.0}, {"t": T / 2}):
        scipy.io.savemat(tmp_path / "a.mat", {"x": X} | variables)
        assert_reads(tmp_path / "a.mat", sample_rate_hz=RATE)
    np.save(tmp_path / "a.npy", X)
    assert "give --sample-rate" in command("diagnose", tmp_path / "a.npy", "--rpm", 1800)[2]


def test_matlab_version_4_cells_and_two_clocks(tmp_path):
    scipy.io.savemat(tmp_path / "4.mat", {"x": X, "fs": float(RATE)}, format="4")
    assert_reads(tmp_path / "4.mat")
    cells = np.empty((2, 2), object)
    cells[:] = [[np.arange(1000) / 4000, Y[:1000]], [T, X]]
    scipy.io.savemat(tmp_path / "cells.mat", {"c": cells})
    assert_reads(tmp_path / "cells.mat", column="c[3]")
    assert read_recording(tmp_path / "cells.mat", column="c[1]").sample_rate_hz == 4000


@pytest.mark.parametrize("kind", [np.uint8, np.int16, np.int32])
def test_integer_wavs_are_shares_of_full_scale(tmp_path, kind):
    limits = np.iinfo(kind)
    counts = np.interp(X / 8, [-1, 1], [limits.min, limits.max + 1]).astype(kind)
    scipy.io.wavfile.write(tmp_path / "a.wav", RATE, counts)
    assert read_recording(tmp_path / "a.wav").signal.std() == pytest.approx(X.std() / 8, rel=0.01)


@pytest.mark.parametrize("size", [bytes(4), b"\xff" * 4])
def test_a_wav_whose_sizes_were_never_filled_in(tmp_path, size):
    scipy.io.wavfile.write(tmp_path / "a.wav", RATE, X.astype(np.float32))
    sound = bytearray((tmp_path / "a.wav").read_bytes())
    sound[4:8] = sound[sound.index(b"data") + 4 : sound.index(b"data") + 8] = size
    (tmp_path / "a.wav").write_bytes(sound)
    assert_reads(tmp_path / "a.wav")


def test_universal_file(tmp_path):
    def write(name, function):
        nodes = dict.fromkeys(("rsp_node", "rsp_dir", "ref_node", "ref_dir"), 1)
        record = {"type": 58, "binary": 0, "func_type": function, "data": X, "x": T, **nodes}
        record |= {"id1": "Pump", "ordinate_axis_units_lab": "g", "abscissa_spacing": 1}
        record |= {"orddenom_spec_data_type": 0, "abscissa_spec_data_type": 18 - (function == 1)}
        pyuff.UFF(str(tmp_path / name)).write_datasets(record, mode="overwrite")
        return tmp_path / name

    assert_reads(write("time.uff", 1), column="pump")
    with pytest.raises(ValueError, match="no time waveform"):
        read_recording(write("spectrum.uff", 2))


def test_tdms(tmp_path, monkeypatch):
    with nptdms.TdmsWriter(tmp_path / "a.tdms") as file:
        fast, slow = {"wf_increment": 1 / RATE, "unit_string": "g"}, {"wf_increment": 1 / 1000}
        file.write_segment([nptdms.ChannelObject("Run", "Force", Y, slow)])
        file.write_segment([nptdms.ChannelObject("Run", "Drive end", X, fast)])
    assert_reads(tmp_path / "a.tdms", column="drive end")
    monkeypatch.setitem(sys.modules, "nptdms", None)
    with pytest.raises(ValueError, match=r"is a TDMS file.*pip install nptdms"):
        read_recording(tmp_path / "a.tdms")


@pytest.mark.parametrize(("x_columns", "point"), [("No", "."), ("One", ",")])
def test_labview_text_and_no_pickle_beside_it_is_opened(tmp_path, x_columns, point):
    rows = (
        text(T, X, separator="\t")
        if x_columns == "One"
        else "\t" + text(X).replace("\n", "\n\t")[:-1]
    )
    content = (
        f"LabVIEW Measurement\t\nSeparator\tTab\nDecimal_Separator\t.\nX_Columns\t{x_columns}\n"
        f"***End_of_Header***\t\n\t\nChannels\t1\t\nDelta_X\t{1 / RATE:E}\t\n"
        "***End_of_Header***\t\t\nX_Value\tAcceleration\tComment\n"
        + rows.replace("\n", "\tvalve opened\n", 1)
    )
    (tmp_path / "a.lvm").write_text(content.replace(".", point))
    (tmp_path / "a.lvm.pkl").write_bytes(b"not even a pickle")
    assert_reads(tmp_path / "a.lvm")


def test_a_masked_sample_is_missing_and_a_tilde_is_home(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="missing samples"):
        read_recording(np.ma.masked_greater(X, 3), sample_rate_hz=RATE)
    monkeypatch.setenv("HOME", str(tmp_path))
    np.save(tmp_path / "a.npy", [T, X])
    assert_reads("~/a.npy")
    assert expand(["~/*.npy"])[0] == [tmp_path / "a.npy"]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ([f"{side}_{at}.csv" for side in ("de", "nde") for at in range(4)], "two series"),
        ([f"old_{at}.csv" for at in range(9)] + [f"new_{at}.csv" for at in range(3)], "two series"),
        ([f"ch{side}_{at:04d}.csv" for side in (1, 2) for at in range(9)], "several sensors"),
        (
            [f"2024-01-0{day}_s{side}.csv" for side in (1, 2) for day in (1, 2, 3)],
            "several sensors",
        ),
        (
            [f"{hour:02d}-00-00.csv" for hour in np.random.default_rng(0).permutation(24)],
            "the date",
        ),
        ([f"{at}.csv" for at in (4, 5, 6, 7, 0, 1, 2, 3)], "ring buffer"),
    ],
)
def test_a_folder_whose_order_or_sensor_is_in_doubt_is_refused(tmp_path, names, cause):
    for second, name in enumerate(names):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (second, second))
    with pytest.raises(ValueError, match=cause):
        list_snapshots(tmp_path)


def test_a_pattern_takes_one_sensor_and_a_misdated_file_is_left_out(tmp_path):
    for date in ("2024-01-01", "2024-01-02", "2024-01-03", "2024-01-04", "2034-01-02"):
        for sensor in (1, 2):
            (tmp_path / f"{date}_s{sensor}.csv").touch()
    paths, _, notes, _ = list_snapshots(tmp_path / "*_s2.csv")
    assert [path.name for path in paths] == [f"2024-01-0{day}_s2.csv" for day in (1, 2, 3, 4)]
    assert "2034-01-02_s2.csv" in notes[0]


def test_arrays_and_frames():
    assert_reads(X, sample_rate_hz=RATE)
    assert_reads(pd.DataFrame({"time": T, "a": X, "b": Y}), column="A")
    assert_reads(pd.Series(X, index=pd.to_timedelta(T, "s")))


@given(rate_hz=st.integers(2000, 100_000), decimals=st.integers(4, 9))
def test_any_rate_survives_any_rounding(rate_hz, decimals):
    times_s = (np.arange(len(X)) / rate_hz).round(decimals)
    assert read_channels(np.column_stack([times_s, X]))[1] == pytest.approx(rate_hz, rel=1e-3)


def test_integer_columns_are_not_decimals(tmp_path):
    counts = np.rint(512 + 3 * X)
    (tmp_path / "a.csv").write_text("time_ms,a\n" + text(np.floor(1000 * T), counts))
    recording = read_recording(tmp_path / "a.csv")
    np.testing.assert_allclose(recording.signal, counts - counts.mean(), atol=1e-4)


@pytest.mark.parametrize("seconds", [0.1, 1.7, 4.4])
def test_a_clock_in_whole_seconds_does_not_fight_the_true_rate(seconds):
    signal = np.resize(X, int(seconds * RATE))
    clock = pd.date_range("2024-01-01 12:00:00.3", periods=len(signal), freq="78125ns", tz="UTC")
    frame = pd.DataFrame({"a": signal}, index=clock.floor("s"))
    assert read_recording(frame, sample_rate_hz=RATE).sample_rate_hz == RATE


@pytest.mark.parametrize("fault", ["inner", "outer", "ball"])
def test_one_sided_impacts_on_an_offset_are_still_a_waveform(fault):
    signal = make_recording(fault, impact_g=10).signal
    read = read_recording(signal + 100.0, sample_rate_hz=RATE).signal
    np.testing.assert_allclose(read, signal - signal.mean(), atol=1e-4)


def test_which_jumps_in_the_numbers_are_missing_files():
    assert missing_before("14.npy", ["10.npy", "11.npy"]) == 2
    assert missing_before("40.npy", ["10.npy", "20.npy"]) == 0
    assert missing_before("1300.npy", ["1258.npy", "1259.npy"]) == 0


def test_several_channels_must_be_chosen(tmp_path):
    (tmp_path / "a.csv").write_text("time,X (g),Y (g)\n" + text(T, X, Y))
    with pytest.raises(ValueError, match=r"1: X \(g\), 2: Y \(g\).*`column`"):
        read_recording(tmp_path / "a.csv")
    for column in ("x", "X (g)", 1):
        assert_reads(tmp_path / "a.csv", column=column)
    with pytest.raises(ValueError, match="no vibration in a column '0'"):
        read_recording(tmp_path / "a.csv", column=0)


KEPT = np.delete(np.arange(len(X)), 3000)
SPECTRUM = np.abs(np.fft.rfft(X))
REFUSED = {
    "is empty": "",
    "no table": "Dear colleague,\nsee below.\n",
    "too short": text(X[:100]),
    "is flat": text(T, 0 * X),
    "is truncated": text(T, X) + "0.46875",
    "missing samples": text(T, np.where(X > 3, np.nan, X)),
    "is empty, NaN": text(np.where(X > 3, np.nan, X)),
    "dropped samples": text(T[KEPT], X[KEPT]),
    "'oops'": text(T[:20], X[:20]) + "0.1,oops\n" + text(T, X),
    "is a spectrum": "Frequency (Hz),Amplitude\n" + text(np.arange(len(SPECTRUM)) * 2.1, SPECTRUM),
    "like a spectrum": text(SPECTRUM),
    "a trend": "time (s),rms\n" + text(np.arange(len(X)) * 10, X),
    "values a second": "time_s,rms\n" + text(np.arange(len(X)) * 60, X),
    "sampled at 25600": "time (s),a\n" + text(T / 2, X),
    "sampled at 48000": "Sample rate: 48000 Hz\n" + text(X),
    "flat from about sample": text(T, np.where(T > 0.4, 0, X)),
    "first row": "0.0,oops\n" + text(T[1:], X[1:]),
    "a first row": "t,a\n#REF!,0.25\n" + text(T[1:], X[1:]),
    "has a first row": "0.0000\n" + text(T[1:], X[1:]),
    "different lengths": text(T[:20], X[:20]) + "0.1,0.2,0.3\n" + text(T, X),
    "first 100 kB": "A long note.\n" * 20_000 + text(T, X),
    "Excel workbook": "PK\x03\x04" + text(T, X),
    "JSON": '{"x": [\n' + text(X),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_the_message_names_the_file_and_the_cause(tmp_path, cause):
    (tmp_path / "a.csv").write_text(REFUSED[cause])
    with pytest.raises(ValueError, match=rf"a\.csv .*{cause}"):
        read_recording(tmp_path / "a.csv", sample_rate_hz=RATE)


def test_a_bad_row_near_the_top_is_not_taken_for_a_preamble(tmp_path):
    (tmp_path / "a.csv").write_text(text(X[:3]) + "oops\n" + text(X))
    with pytest.raises(ValueError, match="oops"):
        read_recording(tmp_path / "a.csv", sample_rate_hz=RATE)


def test_cut_pickled_and_huge_files_are_refused(tmp_path, monkeypatch):
    scipy.io.wavfile.write(tmp_path / "cut.wav", RATE, X)
    (tmp_path / "cut.wav").write_bytes((tmp_path / "cut.wav").read_bytes()[:20_058])
    np.save(tmp_path / "pickle.npy", X.astype(object))
    np.save(tmp_path / "huge.npy", X)
    monkeypatch.setattr(table, "MAX_VALUES", 5000)
    for name, cause in (("cut.wav", "truncated"), ("pickle.npy", "objects"), ("huge.npy", "limit")):
        with pytest.raises(ValueError, match=cause):
            read_recording(tmp_path / name, sample_rate_hz=RATE)


@pytest.mark.parametrize(
    ("names", "step_s"),
    [
        (["a2.csv", "A10.csv", "a100.CSV"], None),
        (["2003.10.22.12.06.24", "2003.10.22.12.16.24", "2003.10.22.12.26.24"], 600),
        (["m_31-12-2023_2350.txt", "m_01-01-2024_0000.txt", "m_01-01-2024_0010.txt"], 600),
        (["12-31-2023 11-50 PM.wav", "1-1-2024 12-00 AM.wav", "1-1-2024 12-10 AM.wav"], 600),
        (["31Jan2024.csv", "01Feb2024.csv", "02Feb2024.csv"], 86_400),
        (["20240105_0000.npy", "20240105_0001.npy", "20240105_0002.npy"], None),
        (["31.01.24_23-50.csv", "01.02.24_00-00.csv", "01.02.24_00-10.csv"], 600),
        (["01-31-24 2350.csv", "02-01-24 0000.csv", "02-01-24 0010.csv"], 600),
        (["310124_235000.csv", "010224_000000.csv", "010224_001000.csv"], 600),
        (["31012024.csv", "01022024.csv", "02022024.csv"], 86_400),
        (["30-01-24.csv", "31-01-24.csv", "01-02-24.csv"], None),
        (["a_23-50-00.csv", "a_00-00-00.csv", "a_00-10-00.csv"], None),
        (["235950.csv", "000000.csv", "000010.csv"], None),
        (["2340.csv", "2350.csv", "0000.csv"], None),
        (["0001.csv", "0002.csv", "0003.csv"], None),
        (["1700000000.npy", "1700000060.npy", "1700000120.npy"], 60),
    ],
)
def test_a_folder_is_ordered_as_a_person_would(tmp_path, names, step_s):
    for name in (
        *names,
        ".DS_Store",
        "temp_00001.csv",
        "README.txt",
        "photo1.jpg",
        "config_v2.txt",
    ):
        (tmp_path / name).touch()
    paths, times_s, notes, _ = list_snapshots(tmp_path)
    assert [path.name for path in paths] == names
    assert ("config_v2.txt" in notes[0], "4 file(s)" in notes[1]) == (True, True)
    assert (times_s and np.diff(times_s).tolist()) == (step_s and [step_s] * 2)


def test_a_pronostia_folder_needs_no_options(tmp_path):
    for number in (1, 2, 4):
        (tmp_path / f"acc_{number:05d}.csv").write_text(
            text(*np.ones((4, 2560)), X[:2560], Y[:2560])
        )
    run = load_run(tmp_path)
    assert (run.snapshots.shape, run.sample_rate_hz) == ((3, 2560, 2), 25_600)
    assert run.times_s.tolist() == [0, 10, 30]


def test_a_typographic_minus_is_a_minus(tmp_path):
    values = np.random.default_rng(0).normal(size=1000).round(3)
    rows = [
        f"{at / 1000:.3f};{value}".replace("-", "\N{MINUS SIGN}") for at, value in enumerate(values)
    ]
    (tmp_path / "a.csv").write_text("\n".join(["time (s);g", *rows]), encoding="utf-8")
    np.testing.assert_allclose(
        read_recording(tmp_path / "a.csv").signal, values - values.mean(), atol=1e-6
    )


def test_a_header_between_spaces_never_names_the_wrong_column(tmp_path):
    rows = text(T, X, Y, separator=" ")
    (tmp_path / "a.txt").write_text("Time (s) DE [g] FE (g)\n" + rows)
    assert_reads(tmp_path / "a.txt", column="DE")
    (tmp_path / "a.txt").write_text("Time DE FE\n(s) (g) (g)\n" + rows)
    assert read_recording(tmp_path / "a.txt", column="DE").unit == "g"
    (tmp_path / "a.txt").write_text("Time Drive End Fan End\n" + rows)
    with pytest.raises(ValueError, match="choose from 1, 2"):
        read_recording(tmp_path / "a.txt", column="End")


@pytest.mark.parametrize(("name", "value"), [("drive_end", 0), ("drive end (g)", 5)])
def test_a_dead_sensor_is_not_passed_over(name, value):
    with pytest.raises(ValueError, match="several channels"):
        read_recording(pd.DataFrame({"t (s)": T, name: value, "fan_end": X}))


@pytest.mark.parametrize("name", ["Time (hh:mm:ss.ms)", "timestamp_ms"])
def test_clock_times_are_seconds_whatever_their_name(name):
    assert_reads(pd.DataFrame({name: pd.Timestamp("2024-01-01") + pd.to_timedelta(T, "s"), "a": X}))


@pytest.mark.parametrize("mark", ",.")
@pytest.mark.parametrize("counts", [320 * X, 5000 * X, 2048 + 400 * X])
def test_grouped_thousands_are_not_read_as_decimals(tmp_path, mark, counts):
    cells = (f"{at}\t{each:,.0f}\n".replace(",", mark) for at, each in enumerate(counts))
    (tmp_path / "a.txt").write_text("".join(cells))
    with pytest.raises(ValueError, match="group thousands"):
        read_recording(tmp_path / "a.txt", sample_rate_hz=RATE)
    (tmp_path / "a.txt").write_text(text(T, 200 * X, form="%.6f", separator=";").replace(".", mark))
    assert read_recording(tmp_path / "a.txt").signal.std() == pytest.approx(200 * X.std())


def test_a_wav_with_a_comment_before_its_samples(tmp_path):
    scipy.io.wavfile.write(tmp_path / "a.wav", RATE, X.astype(np.float32))
    plain, note = (tmp_path / "a.wav").read_bytes(), b"LIST\x11\0\0\0INFOdata from P3.\0"
    size = (len(plain) + len(note) - 8).to_bytes(4, "little")
    (tmp_path / "a.wav").write_bytes(b"RIFF" + size + b"WAVE" + note + plain[12:])
    assert_reads(tmp_path / "a.wav")


def test_a_snapshot_at_another_rate_is_named(tmp_path):
    for number, rate_hz in enumerate([RATE, RATE, 4 * RATE]):
        scipy.io.savemat(tmp_path / f"{number}.mat", {"x": X, "fs": rate_hz})
    run = load_run(tmp_path, interval_s=10)
    assert len(run) == 2
    assert "2.mat is sampled at 51200 Hz" in run.problems[0]


@pytest.mark.parametrize("more", [";0.887 ;0.901", ";1800"])
@pytest.mark.parametrize("header", ["", "t;a;speed;load\n"])
def test_a_first_row_with_more_values_is_passed_over(tmp_path, header, more):
    rows = text(T, X, separator=" ;").replace("\n", f"{more}\n", 1)
    (tmp_path / "a.csv").write_text(header + rows)
    recording = read_recording(tmp_path / "a.csv")
    np.testing.assert_allclose(recording.signal, X[1:] - X[1:].mean(), atol=1e-4)
    assert (recording.channel, recording.sample_rate_hz) == ("a" if header else "1", RATE)


@pytest.mark.parametrize("settling_s", [0.03, 0.1, 0.2])
def test_an_offset_that_is_still_settling_is_a_waveform(settling_s):
    signal = X + 5 + 400 * np.exp(-T / settling_s)
    read = read_recording(signal, sample_rate_hz=RATE).signal
    np.testing.assert_allclose(read, signal - signal.mean(), atol=1e-3)


@pytest.mark.parametrize(
    "values",
    [
        SPECTRUM / (1 + np.arange(len(SPECTRUM)) / 100),
        (1 + X / 20) * np.exp(-T / 0.1),
        (1 + X / 20) * np.exp(T / 0.1),
        5 + X + np.exp(T / 0.08),
    ],
    ids=["falling spectrum", "averaged spectrum", "rising trend", "trend with even noise"],
)
def test_spectra_and_trends_do_not_pass_for_settling(values):
    with pytest.raises(ValueError, match="a spectrum or a trend"):
        read_recording(values, sample_rate_hz=RATE)


@pytest.mark.parametrize("bits", [8, 12, 16, 32])
@pytest.mark.parametrize("offset", [-10, 0, 30])
def test_signed_counts_saved_as_unsigned_are_named(bits, offset):
    with pytest.raises(ValueError, match="saved as unsigned"):
        read_recording(np.round(12 * X + offset) % 2**bits, sample_rate_hz=RATE)
    about_the_middle = np.clip(np.round((X / 6 + 0.5) * 2**bits), 0, 2**bits - 1)
    assert read_recording(about_the_middle, sample_rate_hz=RATE).signal.std() > 2**bits / 7


@pytest.mark.parametrize("width", [2, 3, 4])
@pytest.mark.parametrize("lost", [12, 1200, 6000])
def test_a_cut_wav_is_refused_at_any_depth(tmp_path, width, lost):
    counts = (X * 2**28).astype("<i4").view("u1").reshape(-1, 4)[:, -width:]
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((1, width, RATE, 0, "NONE", ""))
        file.writeframes(counts.tobytes())
    assert read_recording(tmp_path / "a.wav").signal.std() == pytest.approx(X.std() / 8, rel=1e-3)
    (tmp_path / "a.wav").write_bytes((tmp_path / "a.wav").read_bytes()[:-lost])
    with pytest.raises(ValueError, match="truncated"):
        read_recording(tmp_path / "a.wav")
