"""Manifests and tables of bearings, as people type them and spreadsheets save them."""

import os
import re
from datetime import datetime

import numpy as np
import pytest

from bearing_tf.datasets import Entry, read_manifest
from bearing_tf.datasets.files import bearings
from bearing_tf.signals import BEARINGS, FaultOrders
from bearing_tf.signals.quality import flaw

X = np.random.default_rng(0).normal(size=6000)


@pytest.fixture
def manifest(tmp_path):
    def read(content, **defaults):
        (tmp_path / "m.csv").write_bytes(content.encode())
        return read_manifest(tmp_path / "m.csv", Entry(**defaults))

    return read


def dated(*cells):
    return "file;date\n" + "".join(f"a.npy;{cell}\n" for cell in cells)


@pytest.mark.parametrize(
    ("cell", "iso"),
    [
        ("2024-03-05", "2024-03-05T00:00:00"),
        ("2024/3/5 9:30", "2024-03-05T09:30:00"),
        ("2024-03-05T01:00+02:00", "2024-03-04T23:00:00"),
        ("2024-03-05 14:30:15Z", "2024-03-05T14:30:15"),
        ("05.03.2024", "2024-03-05T00:00:00"),
        ("5.3.24 14:30", "2024-03-05T14:30:00"),
        ("5 Mar 2024", "2024-03-05T00:00:00"),
        ("05-Mar-24", "2024-03-05T00:00:00"),
        ("March 5, 2024", "2024-03-05T00:00:00"),
        ("25/03/2024", "2024-03-25T00:00:00"),
        ("3/25/24 2:00 PM", "2024-03-25T14:00:00"),
        ("03/03/2024", "2024-03-03T00:00:00"),
    ],
)
def test_dates(manifest, cell, iso):
    entry, undated = manifest(dated(cell, ""))
    assert (entry.date, undated.recorded_at()) == (iso, None)
    assert entry.recorded_at() == Entry(date=cell).recorded_at() == datetime.fromisoformat(iso)


def test_one_date_settles_the_order_of_its_column(manifest):
    assert manifest(dated("05/03/2024", "25/03/2024"))[0].recorded_at().month == 3
    assert manifest(dated("05/03/2024", "05/25/2024"))[0].recorded_at().month == 5


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["05/03/2024", "2024-03-25"], "'05/03/2024' that could be day first or month first"),
        (["25/03/2024", "03/26/2024"], "day first or month first"),
        (["24-03-05"], "with the year first"),
        (["45356"], "'45356' for a date"),
        (["5 Mar"], "for a date"),
        (["31.02.2024"], "for a date"),
        (["05.03.2024 10:00 CET"], "for a date"),
    ],
)
def test_a_date_in_doubt_is_refused(manifest, cells, cause):
    with pytest.raises(ValueError, match=rf"m\.csv.*{cause}"):
        manifest(dated(*cells))


def test_a_baseline_is_found_from_the_manifest(manifest, tmp_path):
    first, second = manifest("file,Baseline\na.npy,old\\a.npy\nb.npy,\n", baseline="given.npy")
    assert (first.baseline, second.baseline) == (str(tmp_path / "old" / "a.npy"), "given.npy")


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (0 * X + 5, "is flat:"),
        (np.where(X > 3, np.nan, X), f"missing samples: sample {(X > 3).argmax() + 1} "),
        (np.where(np.arange(len(X)) > 2000, 0, X + 9), "dropped out"),
    ],
)
def test_unchecked_channels_keep_their_flaw(tmp_path, bad, cause):
    np.save(tmp_path / "a.npy", [X, bad])
    entry = Entry(str(tmp_path / "a.npy"), sample_rate="12800", columns="0,1")
    good, flawed = entry.read_channels(checked=False)
    assert flaw(good.signal) is None
    assert cause in flaw(flawed.signal)
    with pytest.raises(ValueError, match=cause):
        entry.read_channels()


@pytest.mark.parametrize(
    "content",
    [
        "bearing,bpfo,bpfi,bsf,ftf\n6205,{},{},{},{}\n".format(
            *FaultOrders.from_geometry(8, 12.5, 60, 15)
        ),
        "Our bearings\n\nNumber;Balls;Ball diameter (mm);Pitch Diameter (mm);Contact angle (°)\n"
        "6205;8;12,5;60;15\n",
        "Designation\tpitch_diameter\tball_diameter\tballs\tcontact_angle\tBPFO\n"
        "\tmm\tmm\t\tdeg\t\n6205\t60\t12.5\t8\t15\t\n",
    ],
)
def test_a_bearing_table_goes_before_ours(manifest, tmp_path, content):
    (tmp_path / "b.csv").write_bytes(content.encode())
    own, ours = manifest(
        "file,bearing\na,SKF 6205-2RS\nb,6203\n", bearing_table=str(tmp_path / "b.csv")
    )
    assert own.fault_orders() == pytest.approx(FaultOrders.from_geometry(8, 12.5, 60, 15))
    assert ours.fault_orders() == BEARINGS["6203"]


def test_a_bearing_table_is_read_once_and_its_closest_row_counts(tmp_path):
    path = tmp_path / "b.csv"
    path.write_text(
        "bearing,balls,ball_diameter,pitch_diameter\n"
        "NU 210,14,10,70\nNU210 ECP,16,10,70\nFAG 6205,10,7,39\n"
    )

    def balls(bearing):
        orders = Entry(bearing=bearing, bearing_table=str(path)).fault_orders()
        return round(orders.bpfo + orders.bpfi)

    bearings.read_bearings.cache_clear()
    assert [balls(each) for each in ("nu210", "SKF NU 210 ECP/C3", "FAG6205")] == [14, 16, 10]
    assert bearings.read_bearings.cache_info().misses == 1
    with pytest.raises(ValueError, match=r"not one of 6203, fag 6205.*--bearing-table"):
        balls("6205")
    path.write_text(path.read_text().replace("14", "12"))
    os.utime(path, (0, 0))
    assert balls("NU210") == 12


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("bearing,bpfo,bpfi,bsf,ftf\n6310,91,149,59,11\n", "6310: .*must be multiples"),
        ("bearing,bpfo,bpfi,bsf,ftf\n6310,3.05,4.95,,0.38\n", "6310: orders must be 4"),
        ("bearing,balls,ball_diameter,pitch_diameter,contact_angle\n6310,8,19,,40\n", "fill the"),
        ("bearing,balls,ball dia (in),pitch dia (mm)\n6310,8,0.75,80\n", "fill the columns"),
        ("bearing,balls,ball_diameter,pitch_diameter\n6310,8,19,80\n6310,9,19,80\n", "twice"),
        ("bpfo,bpfi,bsf,ftf\n3.05,4.95,1.98,0.38\n", "a column `bearing`"),
    ],
)
def test_a_bad_bearing_table_is_named(tmp_path, content, cause):
    (tmp_path / "b.csv").write_text(content)
    with pytest.raises(ValueError, match=rf"b\.csv.*{cause}"):
        Entry(bearing="6205", bearing_table=str(tmp_path / "b.csv")).metadata()


@pytest.mark.parametrize(
    "content",
    [
        "file,rpm,bearing,label\na.npy,1797,6205,inner\n",
        '\ufeffMy rig\r\nFile; RPM ;Bearing;Label\r\n;;;\r\n"a.npy";1797,0;6205-2RS;inner\r\n',
        'file,rpm,orders,label,remark\na.npy,"1,797","3.5848,5.4152,2.3568,0.39828",inner,\n',
        "file;rpm;bearing;label\n;1/min;;\na.npy;1.797,0;SKF 6205;inner\n",
        "file\trpm\tgeometry\tlabel\na.npy\t1797\t9 7,94 39,04\tinner\n",
    ],
)
def test_manifests_as_people_save_them(tmp_path, content):
    np.save(tmp_path / "a.npy", X)
    (tmp_path / "m.csv").write_bytes(content.encode())
    (entry,) = read_manifest(tmp_path / "m.csv", Entry(sample_rate="12800", bearing="6203"))
    recording = entry.read()
    assert (recording.shaft_rpm, recording.fault, recording.sample_rate_hz) == (
        1797,
        "inner",
        12_800,
    )
    assert recording.orders == pytest.approx(BEARINGS["6205"], abs=1e-3)


def test_a_bearing_of_another_type_is_not_taken_for_ours():
    for name in ("NU6205", "NJ 6205", "16205", "62052"):
        with pytest.raises(ValueError, match="not one of"):
            Entry(bearing=name).fault_orders()
    assert Entry(bearing="SKF6205-2RS").fault_orders() == BEARINGS["6205"]


@pytest.mark.parametrize(
    "header",
    [
        "File,Speed (rpm),Bearing type,Sample rate (Hz),Asset",
        "File name,Shaft speed [1/min],Bearing No.,Fs,Machine name",
        "path,RPM,bearing_number,Sampling frequency,Equipment",
        "file,Speed,Bearing,Sample rate,machine\n,r/min,,Hz,",
    ],
)
def test_columns_with_a_unit_or_another_usual_name(manifest, header):
    (entry,) = manifest(f"{header}\na.npy,1800,6205,12800,P1\n", rpm="1190", bearing="6203")
    assert (entry.rpm, entry.bearing) == ("1800", "6205")
    assert (entry.sample_rate, entry.machine) == ("12800", "P1")


@pytest.mark.parametrize(
    "heading",
    [
        "Speed (Hz)",
        "Speed",
        "rpm (Hz)",
        "shaft_hz",
        "Sample rate (kHz)",
        "fs (kHz)",
        "baselin",
        "Orders (Hz)",
    ],
)
def test_a_column_that_may_matter_is_named(manifest, heading):
    with pytest.raises(ValueError, match=re.escape(f"column {heading!r}")):
        manifest(f"file,{heading}\na.npy,30\n", rpm="1190")


def test_a_row_of_units_can_say_that_a_speed_is_in_hertz(manifest):
    with pytest.raises(ValueError, match=r"'Speed \(Hz\)'"):
        manifest("file,Speed\n,Hz\na.npy,30\n")


def test_other_columns_are_harmless(manifest):
    header = "file,path,rpm,Speed (Hz),load_lb,other_fault,bearing_temp,notes"
    (entry,) = manifest(f"{header}\na.npy,x,1800,30,11,bent shaft,61,ok\n")
    assert entry == Entry(entry.file, rpm="1800")
    assert entry.file.endswith("a.npy")


def test_two_columns_for_one_setting_are_refused(manifest):
    with pytest.raises(ValueError, match="more than one column for `rpm`"):
        manifest("file,Motor speed (rpm),Shaft speed (rpm)\na.npy,1480,370\n")


@pytest.mark.parametrize("name", ["Pompe n°2", "Lüfter Ø40", "Насос 3", "µ±§"])
@pytest.mark.parametrize("rows", [1, 12, 6000])
def test_valid_utf_8_is_utf_8(manifest, name, rows):
    lines = "".join(f"2024-03-05/P-101_DE_H_{at}.csv,P-10{at},m/s²\n" for at in range(rows))
    first, *_, last = manifest(f"file,machine,signal_unit\na,{name},g\n{lines}b,{name},g\n")
    assert first.machine == last.machine == name
