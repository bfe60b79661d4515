import json

import pytest


def test_demo_says_that_it_is_simulated_and_saves_a_figure(command, tmp_path):
    status, out, err = command("demo", "--json", "--figure", tmp_path / "demo.png")
    scores = {row["method"]: row["mse_degradation"] for row in json.loads(out)}
    assert status == 0
    assert scores["tr-cnn"] < min(scores["cnn"], scores["clock"])
    assert "simulated" in out
    assert "bearing-tf download pronostia" in err
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


def test_reproduce_rul_prints_the_promised_keys(command):
    args = ("--case", 2, "--seeds", 1, "--method", "clock,constant", "--simulated", "--json")
    rows = json.loads(command("reproduce", "rul", *args)[1])
    assert [row["method"] for row in rows] == ["clock", "constant"]
    assert {"seed", "mse_full", "seconds"} < set(rows[0])
    assert rows[1]["bearing"] == "simulated 3_2"
    assert rows[1]["mse_degradation"] == pytest.approx(1 / 12, abs=1e-3)


@pytest.mark.parametrize(
    ("args", "hint"),
    [
        ("reproduce rul --case 3", "invalid choice"),
        ("reproduce rul --case 1 --seeds 0", "from 1 up"),
        ("reproduce rul --case 1", "bearing-tf download pronostia"),
        ("reproduce rul --case 1 --simulated --method magic", "choose from tr-cnn"),
        ("reproduce table nothing", "choose from"),
    ],
)
def test_a_mistake_gets_one_line(command, args, hint):
    status, out, err = command(*args.split())
    assert status != 0
    assert not out
    assert hint in err
    assert err.count("\n") == 1
