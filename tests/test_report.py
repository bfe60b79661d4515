"""`bearing-tf diagnose`: its rows, the overall severity, and the page."""

import html
import json
import re
import shutil
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from bearing_tf.datasets import Rig, make_machine, make_recording
from bearing_tf.signals import BEARINGS, Recording
from bearing_tf.signals.severity import severity, velocity_rms

RIG = Rig(1750, orders=BEARINGS["6205"], damping=0.05, sample_rate_hz=12_000)
OPTIONS = ("--rpm", 1750, "--bearing", 6205, "--sample-rate", 12_000, "--json")
TIMES_S = np.arange(36_000) / 12_000


def signal(fault, **options):
    return make_recording(fault, rig=RIG, duration_s=3, **options).signal


def shaking(mm_s, hertz=29.17):
    """The acceleration, in m/s², of a sine with this velocity RMS."""
    return mm_s * np.sqrt(2) / 1000 * 2 * np.pi * hertz * np.sin(2 * np.pi * hertz * TIMES_S)


@pytest.mark.parametrize(("unit", "scale"), [("m/s^2", 1), ("g", 1 / 9.80665), ("mm/s^2", 1000)])
def test_velocity_counts_only_10_to_1000_hz(unit, scale):
    inside, outside = shaking(3) + shaking(4, 700), shaking(50, 3.3) + shaking(9, 1500) + 9.81
    recording = Recording("x", scale * (inside + outside), 12_000, unit=unit)
    assert velocity_rms(recording) == pytest.approx(5, rel=0.005)
    assert velocity_rms(replace(recording, unit=None)) is None


def test_a_velocity_sensor_is_not_integrated():
    recording = Recording("x", np.sin(500 * TIMES_S), 12_000, unit="in/s")
    assert velocity_rms(recording) == pytest.approx(25.4 / np.sqrt(2), rel=0.005)


@pytest.mark.parametrize(("mm_s", "zone"), [(1.3, "A"), (1.5, "B"), (4.4, "C"), (4.6, "D")])
def test_zones(mm_s, zone):
    recording = Recording("x", shaking(mm_s), 12_000, 1750, unit="m/s^2")
    assert severity(recording, "group2-rigid")[1] == zone
    assert severity(recording, None)[1] is None
    assert severity(replace(recording, shaft_rpm=500), "group2-rigid")[1] is None


def test_channels_units_and_a_class_from_the_command(command, tmp_path):
    table = {"DE (m/s²)": signal("outer"), "Fan [m/s2]": signal("healthy") + shaking(8)}
    pd.DataFrame(table | {"volts": signal("healthy")}).to_csv(tmp_path / "pump.csv", index=False)
    chosen = ("--columns", "de,fan,volts", "--machine-class", "Group 2 rigid")
    rows = json.loads(command("diagnose", tmp_path / "pump.csv", *chosen, *OPTIONS)[1])
    assert [(row["channel"], row["verdict"], row["zone"]) for row in rows] == [
        ("DE (m/s²)", "outer", "A"),
        ("Fan [m/s2]", "healthy", "D"),
        ("volts", "healthy", None),
    ]
    assert [row["status"] for row in rows] == ["alert", "alert", "normal"]
    assert rows[1]["action"].startswith("The overall vibration is in zone D")
    assert rows[2]["velocity_mm_s"] is None


def test_one_bad_file_loses_no_other_and_the_report_escapes_names(command, tmp_path):
    np.save(tmp_path / "1.npy", signal("healthy"))
    np.save(tmp_path / "2 &amp$rows.npy", signal("inner"))
    np.save(tmp_path / "10.npy", signal("outer").clip(-1.5, 1.5))
    (tmp_path / "5.npy").touch()
    status, out, err = command(
        "diagnose", tmp_path / "*.npy", *OPTIONS, "--report", tmp_path / "r.html"
    )
    rows = json.loads(out)
    assert [row["verdict"] for row in rows] == ["healthy", "inner", "unsure", "outer"]
    assert (status, rows[3]["clipped"]) == (1, True)
    assert "5.npy is empty" in err
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "2 &amp;amp$rows.npy" in page
    assert page.count("data:image/png") == 3
    assert page.index("outer race") < page.index("not be judged") < page.index("No sign of")
    assert "1,750 rpm; orders BPFO 3.585" in page


def test_the_report_ranks_machines_and_gives_each_one_row(command, tmp_path):
    files = {
        "Fan,2026-01-05": signal("healthy"),
        "Mill,2026-03-02": signal("healthy")[:6000],
        "Pump <b>,2026-03-02": signal("inner"),
        "Pump <b>,2026-01-05": signal("healthy", seed=1),
        "PUMP <b>,2026-02-02": 2 * signal("healthy", seed=2),
        "Repaired,2026-01-05": signal("outer"),
        "Repaired,2026-02-02": signal("healthy"),
        "Blower,2026-03-02": signal("healthy") + shaking(8),
    }
    for at, values in enumerate(files.values()):
        np.save(tmp_path / f"{at}.npy", values)
    lines = [f"{at}.npy,{cells}" for at, cells in enumerate(files)]
    (tmp_path / "m.csv").write_text("\n".join(["file,machine,date", *lines]))
    options = "--unit", "m/s2", "--machine-class", "group2-rigid", "--report", tmp_path / "r.html"
    assert command("diagnose", "--manifest", tmp_path / "m.csv", *options, *OPTIONS)[0] == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    summary = page[: page.index("</table>")]
    rows = [
        [
            html.unescape(re.sub("<.*?>", "", cell)).strip()
            for cell in re.findall("<td.*?</td>", row)
        ]
        for row in re.findall("<tr><td.*</tr>", summary)
    ]
    assert [(row[0], row[1], row[3]) for row in rows[:3]] == [
        ("▲ Alert", "Blower", "Now"),
        ("▲ Alert", "Pump <b>", "Within a week"),
        ("◆ Check", "Mill", "Within a month"),
    ]
    assert sorted(row[:2] for row in rows[3:]) == [["✓ Normal", "Fan"], ["✓ Normal", "Repaired"]]
    assert re.fullmatch(r"Overall vibration of 8\.\d mm/s, in zone D\.", rows[0][2])
    assert re.fullmatch(r"\+\d\d dB on 2 Mar 2026", rows[1][4])
    assert "The baseline already shows damage" in summary
    assert "2 of 5 machines need attention, and 1 should be checked" in summary
    assert f"{date.today():%b %Y}</h1>" in summary
    assert page.count("data:image/png") == 5


def test_an_alert_from_a_sensor_that_is_no_longer_measured_gives_its_date(command, tmp_path):
    np.save(tmp_path / "old.npy", signal("outer"))
    np.save(tmp_path / "new.npy", signal("healthy"))
    rows = "old.npy,Pump,A,2026-01-05\nnew.npy,Pump,B,2026-03-02"
    (tmp_path / "m.csv").write_text(f"file,machine,bearing_id,date\n{rows}")
    command("diagnose", "--manifest", tmp_path / "m.csv", "--report", tmp_path / "r.html", *OPTIONS)
    assert "outer race (last measured on 5 Jan 2026)." in (tmp_path / "r.html").read_text("utf-8")


def test_the_next_recording_is_the_baseline_if_the_earliest_cannot_be_read(command, tmp_path):
    (tmp_path / "1.npy").touch()
    np.save(tmp_path / "2.npy", signal("healthy"))
    np.save(tmp_path / "3.npy", 2 * signal("healthy", seed=1))
    lines = [f"{day}.npy,Pump,2026-01-0{day}" for day in (3, 1, 2)]
    (tmp_path / "m.csv").write_text("\n".join(["file,machine,date", *lines]))
    rows = json.loads(command("diagnose", "--manifest", tmp_path / "m.csv", *OPTIONS)[1])
    assert rows[0]["baseline"].endswith("2.npy")
    assert [row["floor_rise_db"] for row in rows] == [pytest.approx(6, abs=0.3), None, None]


def test_forty_recordings_read_on_a_phone_and_print_with_their_names(command, tmp_path):
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    lines = ["file,machine,rpm,sample_rate,orders,signal_unit"]
    for at in range(40):
        made = make_machine(("healthy", "inner", "outer", "ball", "rough")[at % 5], at)
        np.save(tmp_path / f"{at}.npy", made.signal)
        orders = " ".join(map(str, made.orders))
        name = f"Simulated_pump_{at}_with_a_name_that_is_long_and_has_no_spaces"
        lines.append(f"{at}.npy,{name},{made.shaft_rpm:.1f},{made.sample_rate_hz},{orders},m/s2")
    (tmp_path / "round.csv").write_text("\n".join(lines))
    report = tmp_path / "round.html"
    assert command("diagnose", "--manifest", tmp_path / "round.csv", "--report", report)[0] == 0
    assert report.stat().st_size < 2_000_000

    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 360, "height": 740}, is_mobile=True)
        page.goto(report.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.locator("tbody tr").count() == 40
        assert page.locator("img").first.bounding_box()["width"] > 320
        page.set_viewport_size({"width": 700, "height": 1000})  # about a sheet of A4
        page.emulate_media(media="print")
        for section in page.locator("section").all():
            name, figure = (section.locator(tag).bounding_box() for tag in ("h2", "img"))
            assert abs(name["y"] - figure["y"]) < 5
            assert section.evaluate("each => getComputedStyle(each).breakInside") == "avoid"
