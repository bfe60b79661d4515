"""The monitor over folders of files, and its kept state."""

import json
import os
import re
import sqlite3
import subprocess
import sys
import time
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st

from bearing_tf.datasets import Rig, make_recording, make_run
from bearing_tf.rul.monitor import FolderMonitor, Monitor, load_monitor_model
from bearing_tf.rul.monitor.detector import SHIPPED
from bearing_tf.signals import BEARINGS

MODEL = load_monitor_model()
FAILING = make_run(100, 690, seed=1).snapshots  # snapshot 70 is the first faulty one
HEALTHY = make_run(140, None, seed=2).snapshots


WHOLE = list(map(Monitor(25_600, 10, model=MODEL).update, FAILING))


def write(folder, snapshots, first=0):
    folder.mkdir(exist_ok=True)
    for number, snapshot in enumerate(snapshots, first):
        np.save(folder / f"{number}.npy", snapshot)
    return FolderMonitor(folder, [0, 1], 25_600, 10, model=MODEL, poll_s=0.01)


OPTIONS = ("--columns", "0,1", "--sample-rate", "25600", "--interval", "10", "--json")


def test_a_folder_gives_the_same_as_one_by_one(command, tmp_path):
    write(tmp_path / "run", FAILING)
    (tmp_path / "run/.DS_Store").touch()
    _, out, err = command("monitor", tmp_path / "run", *OPTIONS, "--plot", tmp_path / "run.png")
    rows = json.loads(out)
    for name in ("snapshot", "state", "evidence", "rul_s"):
        assert [row[name] for row in rows] == [getattr(each, name) for each in WHOLE]
    assert "Left out 1" in err
    assert (tmp_path / "run.png").stat().st_size


def test_a_missing_or_damaged_file_keeps_its_place(tmp_path):
    folder = write(tmp_path / "run", HEALTHY[:30])
    (tmp_path / "run/22.npy").unlink()
    (tmp_path / "run/25.npy").write_bytes(b"")
    said = [report for _, report in folder.rows()]
    assert [each.snapshot for each in said if each.state == "no-data"] == [22, 25]
    assert said[-1].time_s == 290


def test_a_half_written_file_waits(tmp_path):
    folder = replace(write(tmp_path / "run", HEALTHY[:25]), state=tmp_path / "state")
    np.save(tmp_path / "run/25.npy", HEALTHY[25, :2500])
    assert len(list(replace(folder).rows())) == 25
    write(tmp_path / "run", HEALTHY[25:26], first=25)
    assert [report.state for _, report in folder.rows()][24:] == ["healthy"] * 2


def test_a_killed_follower_restarts_with_the_same_rows(command, tmp_path):
    write(tmp_path / "run", FAILING[:71])
    arguments = ["monitor", str(tmp_path / "run"), *OPTIONS]
    keep = ["--state", str(tmp_path / "state")]
    line = [sys.executable, "-m", "bearing_tf", *arguments, *keep, "--follow"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as follower:
        try:
            assert '"snapshot": 0' in follower.stdout.readline()
            write(tmp_path / "run", FAILING[71:80], first=71)
            assert any('"degrading"' in row for row in follower.stdout)
            write(tmp_path / "run", FAILING[80:], first=80)
            time.sleep(1.5)
        finally:
            follower.kill()
    assert command(*arguments, *keep)[1] == command(*arguments)[1]


def test_a_state_belongs_to_one_bearing(tmp_path):
    def kept(name, snapshots, **changes):
        return replace(write(tmp_path / name, snapshots), state=tmp_path / "state", **changes)

    list(kept("a", HEALTHY[:30]).rows())
    with pytest.raises(ValueError, match="each bearing its own"):
        list(kept("b", FAILING).rows())
    with pytest.raises(ValueError, match="past snapshot 10"):
        list(kept("a", [], reset_at=[10]).rows())
    (tmp_path / "a").rename(tmp_path / "moved")
    np.save(tmp_path / "moved/30.npy", 0 * HEALTHY[0])
    np.save(tmp_path / "moved/zero_cal_1.npy", HEALTHY[0])
    assert [report.state for _, report in kept("moved", []).rows()][29:] == ["healthy", "no-data"]


def test_another_file_is_never_overwritten_as_a_state(command, tmp_path):
    write(tmp_path / "run", HEALTHY[:2])
    (tmp_path / "thesis.txt").write_text("precious " * 100)
    status, _, err = command(
        "monitor", tmp_path / "run", *OPTIONS, "--state", tmp_path / "thesis.txt"
    )
    assert status == 1
    assert "not a monitor's state" in err
    assert (tmp_path / "thesis.txt").read_text() == "precious " * 100


def test_a_model_of_your_own_machine_gives_seconds(command, tmp_path):
    rig = Rig(sample_rate_hz=20_000)
    for seed, faulty in enumerate((20, 24, 28, 25)):
        run = make_run(70 + faulty, 69, rig=rig, interval_s=1, seed=seed)
        write(tmp_path / f"run{seed}", run.snapshots[..., 0])
    options = ("--sample-rate", 20_000, "--interval", 3600, "--json")
    runs = [tmp_path / f"run{seed}" for seed in range(3)]
    _, out, _ = command("train-monitor", *runs, *options, "--output", tmp_path / "own.keras")
    assert [row["onset_s"] for row in json.loads(out)] == [69 * 3600] * 3
    assert b"optimizer" not in (tmp_path / "own.keras").read_bytes().partition(b"HDF")[0]
    _, out, _ = command("monitor", tmp_path / "run3", *options, "--model", tmp_path / "own.keras")
    row = json.loads(out)[80]
    assert row["rul_low_s"] < 14 * 3600 < row["rul_high_s"] < 60 * 3600


@settings(max_examples=5)
@given(n=st.integers(1, 99))
def test_a_folder_cut_short_gives_the_same_first_rows(tmp_path_factory, n):
    """Files are measured in blocks, so this would catch a look ahead."""
    rows = write(tmp_path_factory.mktemp("run"), FAILING[:n]).rows()
    assert [report for _, report in rows] == WHOLE[:n]


def test_an_overwritten_file_is_refused_and_a_touched_one_is_not(tmp_path):
    folder = replace(write(tmp_path / "run", HEALTHY[:30]), state=tmp_path / "state")
    list(replace(folder).rows())
    os.utime(tmp_path / "run/0.npy")
    assert len(list(replace(folder).rows())) == 30
    write(tmp_path / "run", FAILING[-1:])
    with pytest.raises(ValueError, match=r"0\.npy has changed.*ring buffer"):
        list(folder.rows())


def test_a_follower_waits_for_a_share_and_for_a_locked_file(tmp_path, monkeypatch):
    said, locked, really_open = [], {"26.npy"}, Path.open
    folder = replace(write(tmp_path / "run", HEALTHY[:25]), follow=True, state=tmp_path / "state")

    def notify(message):
        said.append(message)
        if "come back" in message:
            write(tmp_path / "away", HEALTHY[25:28], first=25)
            (tmp_path / "away").rename(tmp_path / "run")
        else:
            locked.clear()

    def guarded(path, *args, **options):
        if path.name in locked:
            raise PermissionError(13, "in use", str(path))
        return really_open(path, *args, **options)

    monkeypatch.setattr(Path, "open", guarded)
    rows = replace(folder, notify=notify).rows()
    [next(rows) for _ in range(25)]
    (tmp_path / "run").rename(tmp_path / "away")
    assert [next(rows)[1].state for _ in range(3)] == ["healthy"] * 3
    assert ["come back" in said[0], "26.npy" in said[1]] == [True, True]


def test_an_oversized_snapshot_or_a_dead_channel_loses_no_alarm(tmp_path, monkeypatch):
    monkeypatch.setattr("bearing_tf.rul.monitor.quality.MAX_VALUES", 6000)
    snapshots = [*FAILING[:40], np.vstack(FAILING[:2]), *(FAILING[41:] * [1, 0])]
    said = [report for _, report in write(tmp_path / "run", snapshots).rows()]
    assert "at most" in said[40].evidence
    assert [said[at].state for at in (40, 50, -1)] == ["no-data", "no-data", "degrading"]


def test_a_damaged_or_full_state_gets_one_line_and_loses_nothing(command, tmp_path, monkeypatch):
    write(tmp_path / "run", HEALTHY[:25])
    line = ("monitor", tmp_path / "run", *OPTIONS, "--state", tmp_path / "state")
    before, whole = command(*line)[1], (tmp_path / "state").read_bytes()
    write(tmp_path / "run", HEALTHY[25:], first=25)
    connect = sqlite3.connect

    def with_no_room(*args, **options):
        database = connect(*args, **options)
        database.execute("PRAGMA max_page_count = 1")
        return database

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", with_no_room)
        status, out, err = command(*line)
    assert (status, out, err.count("\n"), "full" in err) == (1, before, 1, True)
    assert len(json.loads(command(*line)[1])) == 140
    (tmp_path / "state").write_bytes(whole[:5000] + bytes(len(whole) - 5000))
    status, _, err = command(*line)
    assert (status, err.count("\n"), "is damaged" in err) == (1, 1, True)


def test_an_alarm_names_its_fault_and_the_plot_has_dates(command, tmp_path):
    (tmp_path / "run").mkdir()
    for hour, snapshot in enumerate(make_run(28, 230, fault="inner", samples=25_600).snapshots):
        np.save(tmp_path / f"run/2024-03-{1 + hour // 24:02d}_{hour % 24:02d}00.npy", snapshot)
    machine = ("--rpm", 1800, "--bearing", "pronostia", "--plot", tmp_path / "life.svg")
    rows = json.loads(command("monitor", tmp_path / "run", *OPTIONS[:4], "--json", *machine)[1])
    assert [(row["state"], row["fault"]) for row in rows[::-7][:2]] == [
        ("degrading", "inner"),
        ("healthy", None),
    ]
    assert "<!-- date -->" in (tmp_path / "life.svg").read_text()


def test_a_file_that_never_opens_does_not_hide_the_failure_after_it(tmp_path, monkeypatch):
    folder, really_open = replace(write(tmp_path / "run", FAILING), state=tmp_path / "s"), Path.open

    def guarded(path, *args, **options):
        if path.name == "30.npy":
            raise PermissionError(13, "in use", str(path))
        return really_open(path, *args, **options)

    monkeypatch.setattr(Path, "open", guarded)
    monkeypatch.setattr("bearing_tf.rul.monitor.folder._PATIENCE", 3)
    said = [report.state for _, report in folder.rows()]
    assert (len(said), said[30], said[-1]) == (100, "no-data", "degrading")


def test_a_file_dated_weeks_ahead_is_named_once_it_shuts_others_out(tmp_path):
    folder = replace(write(tmp_path / "run", []), state=tmp_path / "state")
    for day, snapshot in zip([*range(1, 7), 28], HEALTHY, strict=False):
        np.save(tmp_path / f"run/2024-03-{day:02d}.npy", snapshot)
    assert len(list(replace(folder).rows())) == 7
    for day in (7, 8, 9):
        np.save(tmp_path / f"run/2024-03-{day:02d}.npy", FAILING[-day])
    for _ in ("with the file", "and without"):
        *_, (file, last) = replace(folder).rows()
        assert (file, last.state) == (None, "no-data")
        assert "before 2024-03-28.npy, which has been read" in last.evidence
        (tmp_path / "run/2024-03-28.npy").unlink(missing_ok=True)


def test_a_logger_that_repeats_itself_or_changes_its_rate_is_not_healthy(tmp_path):
    for number, at in enumerate([*range(25), 24, 24, 25, 26]):
        content = {"x": HEALTHY[at, :, 0], "fs": 5000 if at == 25 else 25_600}
        scipy.io.savemat(tmp_path / f"{number}.mat", content)
    said = [report for _, report in FolderMonitor(tmp_path, model=MODEL).rows()]
    assert [each.state for each in said[24:]] == ["healthy", *["no-data"] * 3, "healthy"]
    assert "repeats" in said[26].evidence
    assert "sampled at 5000 Hz" in said[27].evidence


def write_dated(folder, snapshots, start):
    folder.mkdir(exist_ok=True)
    for at, snapshot in enumerate(snapshots):
        when = datetime.fromisoformat(start) + timedelta(hours=at)
        np.save(folder / f"{when:%Y-%m-%d_%H%M%S}.npy", snapshot)
        time.sleep(0.001)


@pytest.mark.parametrize("after_the_reset", [1, 2, 3, 30, 60])
@pytest.mark.parametrize("has_state", [False, True])
def test_a_loggers_clock_that_is_reset_never_ends_healthy(
    command, tmp_path, after_the_reset, has_state
):
    line = ["monitor", tmp_path / "run", *OPTIONS[:4], "--json"]
    line += ["--state", tmp_path / "state"] * has_state
    write_dated(tmp_path / "run", FAILING[:40], "2026-03-01")
    assert json.loads(command(*line)[1])[-1]["state"] == "healthy"
    write_dated(tmp_path / "run", FAILING[-after_the_reset:], "2000-01-01")
    status, out, err = command(*line)
    said = err if status else json.loads(out)[-1]["evidence"]
    assert status or json.loads(out)[-1]["state"] == "no-data"
    assert "clock" in said


def test_a_logger_that_falls_silent_gets_a_row_and_can_come_back(tmp_path):
    folder = replace(write(tmp_path / "run", HEALTHY[:25]), follow=True, interval_s=0.1)
    rows = folder.rows()
    assert [next(rows)[1].state for _ in range(25)][-1] == "healthy"
    file, silence = next(rows)
    assert (file, silence.state, "check the logger" in silence.evidence) == (None, "no-data", True)
    write(tmp_path / "run", HEALTHY[25:26], first=25)
    assert next(rows)[1][::2][:2] == (25, "healthy")


def test_a_scheduled_run_notices_that_the_logger_has_stopped(tmp_path, monkeypatch):
    folder, now = (
        replace(write(tmp_path / "run", HEALTHY[:25]), state=tmp_path / "state"),
        time.time(),
    )

    def last_state(minutes_later):
        monkeypatch.setattr(time, "time", lambda: now + 60 * minutes_later)
        return list(replace(folder).rows())[-1][1].state

    assert list(map(last_state, (0, 30, 70, 80))) == ["healthy"] * 2 + ["no-data"] * 2
    write(tmp_path / "run", HEALTHY[25:26], first=25)
    assert last_state(90) == "healthy"


def test_silence_is_noticed_with_no_interval_after_old_files_are_cleared_away(
    command, tmp_path, monkeypatch
):
    write(tmp_path / "run", FAILING[:90])
    line = "monitor", tmp_path / "run", *OPTIONS[:4], "--state", tmp_path / "state"
    assert "check the logger" not in command(*line)[1]
    for number in range(85):
        (tmp_path / f"run/{number}.npy").unlink()
    tomorrow = time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    summary = command(*line)[1]
    assert "check the logger; the alarm still stands" in summary
    assert "no alarm" not in summary


def test_the_command_does_not_start_keras_and_agrees_with_it(fresh_python, tmp_path):
    write(tmp_path / "run", FAILING)
    code = "import sys; from bearing_tf.cli import main; main(sys.argv[1:]); print([*sys.modules])"
    rows, _, modules = fresh_python(code, "monitor", tmp_path / "run", *OPTIONS)[:-1].rpartition(
        "\n"
    )
    assert [row["rul_s"] for row in json.loads(rows)] == [each.rul_s for each in WHOLE]
    assert not re.findall("'(keras|pandas|matplotlib|scipy.signal)'", modules)


def test_the_growth_is_the_signals_own_when_a_period_is_accepted(command, tmp_path):
    write(tmp_path / "run", [*HEALTHY[:25, :, 0], *2 * HEALTHY[25:70, :, 0]])
    options = "--sample-rate", 25_600, "--interval", 3600, "--accept", "25:39"
    growth = re.search(
        r"healthy .* (\S+) dB a day", command("monitor", tmp_path / "run", *options)[1]
    )
    assert float(growth[1]) == pytest.approx(0, abs=0.2)


def test_a_model_with_one_wrong_byte_or_of_another_kind_is_refused(command, tmp_path):
    write(tmp_path / "run", HEALTHY[:2])
    content = bytearray(SHIPPED.read_bytes())
    content[content.index(MODEL.get_weights()[0].tobytes())] ^= 1
    (tmp_path / "bit.keras").write_bytes(content)
    other = Path(__file__).with_name("stored") / "classifier-2.keras"
    for path, cause in (
        (tmp_path / "bit.keras", "damaged"),
        (other, "classifier, and not a monitor"),
    ):
        status, _, err = command("monitor", tmp_path / "run", *OPTIONS, "--model", path)
        assert (status, path.name in err, cause in err) == (1, True, True)


def test_a_period_can_be_accepted_on_a_stored_state(command, tmp_path):
    line = ("monitor", tmp_path / "run", *OPTIONS, "--state", tmp_path / "state")
    write(tmp_path / "run", [*HEALTHY[:30], *3 * HEALTHY[30:60]])
    before = json.loads(command(*line)[1])
    assert before[-1]["evidence"].endswith("--accept 40:59")
    write(tmp_path / "run", 3 * HEALTHY[60:72], first=60)
    rows = json.loads(command(*line, "--accept", "40:59")[1])
    assert (rows[:60], rows[-1]["state"]) == (before, "healthy")
    write(tmp_path / "run", [*3 * HEALTHY[72:75], *9 * HEALTHY[75:80]], first=72)
    states = [row["state"] for row in json.loads(command(*line)[1])]
    assert states[70:] == ["healthy"] * 5 + ["watch"] * 5


def test_the_summary_and_the_report_keep_the_channels_apart(command, tmp_path):
    (tmp_path / "<b>").mkdir()
    gains = 10 ** (np.arange(60).clip(20) / 24 * 2 / 20)  # 2 dB a day after the learning period
    for at, (sound, failing) in enumerate(zip(HEALTHY, FAILING[20:80], strict=False)):
        frame = pd.DataFrame({"fan <i> (g)": gains[at] * sound[:, 0], "pump (m/s2)": failing[:, 0]})
        when = datetime(2026, 3, 1) + timedelta(hours=at)
        frame.to_csv(tmp_path / f"<b>/{when:%Y-%m-%d_%H%M}.csv", index=False)
    out = command("monitor", tmp_path / "<b>", *OPTIONS[:4], "--report", tmp_path / "r.html")[1]
    assert re.search(r"healthy +2026-03-01 20:00 .* g RMS, \+[23]\.\d dB +\+2\.\d dB a day", out)
    assert re.search(r"pump.* degrading +2026-03-03 0[34]:00 .* m/s\S+ RMS", out)
    assert "channel pump (m/s2): the network finds" in out
    assert out.count("remaining life is not estimated, because the model was trained") == 1
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "1 of 2 channels under alarm" in page
    assert page.count("<img") == 2
    assert "fan &lt;i&gt; (g)" in page
    assert "monitor: &lt;b&gt;" in page


@pytest.mark.parametrize("options", [OPTIONS, OPTIONS[:-1]], ids=["JSON", "summary"])
def test_the_report_is_written_even_if_nobody_reads_the_output(tmp_path, options):
    write(tmp_path / "run", HEALTHY[:40])
    line = [sys.executable, "-m", "bearing_tf", "monitor", "run", *options, "--report", "r.html"]
    with subprocess.Popen(line, cwd=tmp_path, stdout=subprocess.PIPE) as running:
        running.stdout.close()
    assert "0 of 2 channels under alarm" in (tmp_path / "r.html").read_text("utf-8")


def hours(start, count, form):
    return [f"{datetime.fromisoformat(start) + timedelta(hours=at):{form}}" for at in range(count)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (range(1_772_323_200, 1_772_467_200, 3600), range(946_684_800, 946_774_800, 3600)),
        (hours("2026-03-01", 40, "%Y%m%d_%H"), hours("2000-01-01", 25, "%Y%m%d_%H")),
        (hours("2026-03-01", 40, "%Y-%m-%d_%H%M"), hours("2026-03-01 02:30", 25, "%Y-%m-%d_%H%M")),
        (range(1, 41), range(1, 40)),
    ],
    ids=["seconds", "hours", "set back", "counted again"],
)
def test_files_from_after_a_reset_never_become_the_baseline(tmp_path, before, after):
    for at, name in enumerate([*before, *after]):
        np.save(tmp_path / f"{name}.npy", HEALTHY[at, :, 0])
        os.utime(tmp_path / f"{name}.npy", (1e9 + 3600 * at,) * 2)
    with pytest.raises(ValueError, match="clock or count is reset"):
        list(FolderMonitor(tmp_path, sample_rate_hz=25_600, model=MODEL).rows())


@pytest.mark.parametrize(
    ("start", "state"), [("2026-03-02 01:00", "healthy"), ("2000-01-01", "no-data")]
)
def test_a_lone_file_in_a_cleared_folder_keeps_its_date(tmp_path, start, state):
    folder = replace(write(tmp_path / "run", []), interval_s=None, state=tmp_path / "state")
    write_dated(tmp_path / "run", HEALTHY[:25], "2026-03-01")
    *_, (_, before) = replace(folder).rows()
    for path in (tmp_path / "run").iterdir():
        path.unlink()
    write_dated(tmp_path / "run", HEALTHY[25:26], start)
    *_, (_, last) = folder.rows()
    assert (last.state, last.time_s - before.time_s) == (state, 3600 * (state == "healthy"))


def test_a_geometry_that_is_given_late_is_measured_on_the_baselines_own_files(tmp_path):
    rig = Rig(1800, sample_rate_hz=12_000, resonance_hz=3500)
    faults = ["healthy"] * 22 + ["outer"] * 18
    signals = [
        make_recording(each, rig=rig, impact_g=0.7, seed=at).signal
        for at, each in enumerate(faults)
    ]
    folder = write(tmp_path / "run", signals[:26])
    folder = replace(folder, columns=None, sample_rate_hz=12_000, state=tmp_path / "state")
    assert list(replace(folder).rows())[-1][1].state == "healthy"
    write(tmp_path / "run", signals[26:], first=26)
    *_, (_, last) = replace(folder, shaft_rpm=1800, orders=rig.orders).rows()
    assert (last.state, last.fault, last.channels[0].lines_db > 4) == ("degrading", "outer", True)

    # The harmonics of one geometry are no baseline for those of another.
    (tmp_path / "run/0.npy").unlink()
    write(tmp_path / "run", signals[1:2], first=40)
    *_, (_, last) = replace(folder, shaft_rpm=1800, orders=BEARINGS["6205"]).rows()
    assert (last.snapshot, last.channels[0].lines_db) == (40, None)
