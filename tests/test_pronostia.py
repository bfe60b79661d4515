import os
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from bearing_tf.datasets import fetch_pronostia, load_onsets, load_pronostia
from bearing_tf.datasets.public import pronostia
from bearing_tf.datasets.public.snapshots import parse_snapshot

VALUES = np.random.default_rng(0).normal(size=(6, 2560, 2)).round(3).astype(np.float32)


def as_text(snapshot, separator=","):
    rows = (f"9,39,39,6.5664e+05,{x:g},{y:g}\n" for x, y in snapshot)
    return "".join(rows).replace(",", separator)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A six-snapshot Bearing1_2 where the loader looks by default."""
    monkeypatch.setattr(pronostia, "SNAPSHOTS", {"1_2": 6})
    folder = tmp_path / "data/pronostia/Learning_set/Bearing1_2"
    folder.mkdir(parents=True)
    for number, snapshot in enumerate(VALUES, 1):
        (folder / f"acc_{number:05d}.csv").write_text(as_text(snapshot))
    (folder / "temp_00001.csv").write_text("9,39,39,5,70.1\n")
    return folder


def assert_whole(run):
    np.testing.assert_array_equal(run.snapshots, VALUES)
    np.testing.assert_array_equal(run.times_s, [0, 10, 20, 30, 40, 50])
    assert not run.problems


def test_the_second_load_comes_from_the_cache(folder, monkeypatch):
    assert_whole(load_pronostia("1_2"))
    monkeypatch.delattr(pronostia, "read_snapshots")
    assert_whole(load_pronostia("Bearing1_2"))


SAVED_AGAIN = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", " "),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "title and header": lambda text: "2012 run, bearing 1\n\nh,m,s,us,x,y\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n,,,,,\n\n", 3),
    "no last newline": str.rstrip,
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "quotes": lambda text: "\n".join('"' + row.replace(",", '","') + '"' for row in text.split()),
}


@pytest.mark.parametrize("change", SAVED_AGAIN.values(), ids=SAVED_AGAIN)
def test_a_file_saved_again_reads_the_same(folder, change):
    (folder / "acc_00003.csv").unlink()
    (folder / "ACC_00003.CSV").write_bytes(change(as_text(VALUES[2])).encode())
    assert_whole(load_pronostia("1_2"))


DAMAGE = {
    "no table": lambda text: "",
    "has 2559 rows": lambda text: text.split("\n", 1)[1],
    "has 5120 rows": lambda text: text * 2,
    "among the numbers": lambda text: text[:-3] + "x\n",
    "holds NaN": lambda text: text.rsplit(",", 1)[0] + ",nan\n",
    "bytes": lambda text: text * 20,
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_snapshot_is_named_and_leaves_a_gap(folder, cause):
    (folder / "acc_00003.csv").write_text(DAMAGE[cause](as_text(VALUES[2])))
    for _ in ("first load", "second load"):
        with pytest.warns(UserWarning, match=f"acc_00003.csv .*{cause}"):
            run = load_pronostia("1_2")
        np.testing.assert_array_equal(run.times_s, [0, 10, 30, 40, 50])
        np.testing.assert_array_equal(run.snapshots, np.delete(VALUES, 2, axis=0))


def test_a_short_file_does_not_borrow_from_a_long_one(folder):
    (folder / "acc_00002.csv").write_text(as_text(VALUES[1, :-1]))
    (folder / "acc_00003.csv").write_text(as_text(VALUES[2]) + as_text(VALUES[2, :1]))
    with pytest.warns(UserWarning):
        np.testing.assert_array_equal(load_pronostia("1_2").times_s, [0, 30, 40, 50])


def test_missing_snapshots_move_neither_the_start_nor_the_end(folder):
    for number in (1, 5, 6):
        (folder / f"acc_{number:05d}.csv").unlink()
    with pytest.warns(UserWarning, match="acc_00001.csv is missing; acc_00005.csv to acc_00006"):
        run = load_pronostia("1_2")
    assert (run.times_s.tolist(), run.end_s) == ([10, 20, 30], 50)


def test_decimal_commas_between_commas_are_refused():
    with pytest.raises(ValueError, match="columns"):
        parse_snapshot(as_text(np.full((2560, 2), 0.5)).replace(".", ",").encode())


def test_an_edit_of_the_same_size_and_date_is_seen(folder):
    load_pronostia("1_2")
    path = folder / "acc_00001.csv"
    before = path.stat()
    path.write_text(as_text(VALUES[0, ::-1]))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    np.testing.assert_array_equal(load_pronostia("1_2").snapshots[0], VALUES[0, ::-1])


@pytest.mark.parametrize(
    "spoil", [lambda b: b"", lambda b: b[:9000], lambda b: b[:9000] + b"?" + b[9001:]]
)
def test_a_spoilt_cache_is_not_believed(folder, tmp_path, spoil):
    load_pronostia("1_2")
    (stored,) = (tmp_path / "cache").rglob("*.npz")
    stored.write_bytes(spoil(stored.read_bytes()))
    assert_whole(load_pronostia("1_2"))


def test_nothing_needs_to_be_writable(folder, tmp_path):
    (tmp_path / "cache").write_text("a file in the way stops even root")
    before = sorted((tmp_path / "data").rglob("*"))
    assert_whole(load_pronostia("1_2"))
    assert sorted((tmp_path / "data").rglob("*")) == before


def test_many_loads_at_once(folder):
    with ThreadPoolExecutor(6) as pool:
        for run in pool.map(load_pronostia, ["1_2"] * 12):
            assert_whole(run)


def test_the_published_nest_of_zips_works_as_it_is(folder, tmp_path):
    def pack(name, members):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            for inside, path in members.items():
                archive.write(path, inside)
        return tmp_path / name

    files = {f"Learning_set/Bearing1_2/{path.name}": path for path in folder.iterdir()}
    cut_short = {"Test_set/Bearing1_2/acc_00001.csv": folder / "acc_00002.csv"}
    sets = {"Training_set.zip": pack("a.zip", files), "Test_set.zip": pack("b.zip", cut_short)}
    outer = pack("outer.zip", {"10. FEMTO Bearing/FEMTOBearingDataSet.zip": pack("c.zip", sets)})
    assert_whole(load_pronostia("1_2", outer))
    shutil.rmtree(folder)
    outer.rename(tmp_path / "data/pronostia/any name.ZIP")
    assert_whole(load_pronostia("1_2"))
    assert fetch_pronostia() == tmp_path / "data/pronostia"


def test_a_cut_zip_is_named(tmp_path):
    (tmp_path / "cut.zip").write_bytes(b"PK\x03\x04")
    with pytest.raises(ValueError, match=r"cut\.zip is not a whole zip"):
        load_pronostia("1_2", tmp_path / "cut.zip")


def test_without_data_the_message_says_what_to_do():
    with pytest.raises(FileNotFoundError, match="bearing-tf download pronostia"):
        load_pronostia("3_3")


def test_the_onset_table_has_the_papers_times():
    onsets = load_onsets().query("labelled_by == 'paper'").onset_s
    assert onsets.to_dict() == {"1_2": 8250, "1_4": 10820, "1_6": 24110, "1_7": 22070}
