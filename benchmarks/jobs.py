"""The jobs that users wait for. Each takes a size, 1 or 10, and returns our seconds and a baseline's.

`run.py` starts each in a process of its own. Preparation is not timed.
"""

import itertools
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from bearing_tf import datasets
from bearing_tf.signals import BEARINGS
from bearing_tf.storage import cache_folder, data_folder

JOBS = {}


def job(usual, baseline="", sizes=(1, 10)):
    def register(function):
        JOBS[function.__name__] = (function, usual, baseline, sizes)
        return function

    return register


def seconds(action, repeats=1):
    def once():
        started = time.perf_counter()
        action()
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(repeats))


def command(*arguments, repeats=1):
    line = [sys.executable, "-m", "bearing_tf", *map(str, arguments)]
    return seconds(lambda: subprocess.run(line, check=True, capture_output=True), repeats)


def in_both_releases(*arguments):
    ours = command(*arguments)
    if not (other := os.environ.get("OTHER_RELEASE")):
        return ours, None
    os.environ["PYTHONPATH"] = other
    return ours, command(*arguments)


def run_folder(files):
    """A folder of this many real snapshots, named as PRONOSTIA's run 1_2."""
    folder = Path("Bearing1_2")
    folder.mkdir()
    real = sorted(data_folder().glob("pronostia/*/Bearing1_1/acc_*.csv"))
    for number, path in zip(range(1, files + 1), itertools.cycle(real)):
        (folder / f"acc_{number:05d}.csv").symlink_to(path)
    return folder


def first_load_seconds(folder):
    def load():
        shutil.rmtree(cache_folder(), ignore_errors=True)
        datasets.load_pronostia("1_2", folder)

    return seconds(load, 5)


def outer_fault(duration_s, rate_hz=25_600):
    rig = datasets.Rig(1750, orders=BEARINGS["6205"], sample_rate_hz=rate_hz)
    return datasets.make_recording(rig=rig, duration_s=duration_s)


def logger_file(duration_s):
    signal = outer_fault(duration_s).signal
    np.savetxt(
        "a.csv", np.c_[np.arange(len(signal)) / 25_600, signal], "%.6f", ",", header="time,g"
    )
    return "a.csv"


@job("`bearing-tf --help`", "starting Python", sizes=[1])
def start_up(size):
    bare = seconds(lambda: subprocess.run([sys.executable, "-c", "pass"], check=True), 5)
    return command("--help", repeats=5), bare


@job("a PRONOSTIA run of 2,000 files", "`np.loadtxt` on each")
def first_load(size):
    folder = run_folder(2000 * size)
    plain = seconds(lambda: [np.loadtxt(path, delimiter=",")[:, 4:] for path in folder.iterdir()])
    return first_load_seconds(folder), plain


@job("2,000 files", "`rul-datasets`", sizes=[1] if os.environ.get("RUL_DATASETS_PYTHON") else [])
def first_load_against_rul_datasets(size):
    folder = run_folder(2000)
    code = (
        "import glob, time\n"
        "from rul_datasets.reader.saving import load_raw\n"
        "started = time.perf_counter()\n"
        f"load_raw({{1: sorted(glob.glob('{folder}/*'))}}, 2560, [4, 5])\n"
        "print(time.perf_counter() - started)"
    )
    line = [os.environ["RUL_DATASETS_PYTHON"], "-c", code]
    theirs = statistics.median(float(subprocess.check_output(line).split()[-1]) for _ in range(3))
    return first_load_seconds(folder), theirs


@job("2,000 files")
def cached_load(size):
    folder = run_folder(2000 * size)
    datasets.load_pronostia("1_2", folder)
    return seconds(lambda: datasets.load_pronostia("1_2", folder), 3), None


@job("both stages on case 1", "the paper's schedule, whole")
def train_tr_cnn(size):
    from bearing_tf.experiments import rul
    from bearing_tf.rul.onset import label_runs

    (case,) = rul.load_cases(["2_1"])
    started = time.perf_counter()
    problem = label_runs(list(case.sources) * size, case.target)
    rul.tr_cnn(problem)
    ours = time.perf_counter() - started
    return ours, None if size > 1 else seconds(lambda: rul.METHODS["tr-cnn-paper"](problem))


@job("both stages on case 1, from the waveform", sizes=[1])
def train_tr_cnn_raw(size):
    from bearing_tf.experiments import rul

    return rul.compare(rul.load_cases(["2_1"]), ["tr-cnn-raw"], [0]).seconds[0], None


@job("each of 13 targets, through `compare`", sizes=[1])
def tr_cnn_on_all_targets(size):
    from bearing_tf.experiments import rul

    cases = rul.load_cases(rul.ALL_TARGETS)
    return seconds(lambda: rul.compare(cases, ["tr-cnn"], [0])) / len(cases), None


@job("`reproduce rul --case 1 --method tr-cnn`, a seed")
def rul_command(size):
    return command("reproduce", "rul", "--case", 1, "--method", "tr-cnn", "--seeds", size), None


@job("`reproduce onsets`, a seed")
def onsets_command(size):
    return command("reproduce", "onsets", "--seeds", size), None


@job("`demo`", sizes=[1])
def demo_command(size):
    return command("demo"), None


@job("`doctor`, with all the data and an empty cache", sizes=[1])
def doctor_command(size):
    return command("doctor"), None


@job("`pack`, with all the data and an empty cache", sizes=[1])
def pack_command(size):
    return command("pack", "share"), None


@job("100 training steps; 8 time steps, 64 units", "Keras's LSTM")
def batchnorm_lstm_steps(size):
    import keras

    from bearing_tf.layers import BatchNormLSTM

    x, y = np.random.default_rng(0).normal(size=(64, 8 * size, 64)).astype("float32"), np.zeros(64)

    def steps(layer):
        model = keras.Sequential([keras.Input(x.shape[1:]), layer, keras.layers.Dense(1)])
        model.compile("adam", "mse")
        return 100 * seconds(lambda: model.train_on_batch(x, y), 101)

    return steps(BatchNormLSTM(64)), steps(keras.layers.LSTM(64))


@job("pre-train on 1,300 windows, and fine-tune")
def algorithm_1(size):
    from bearing_tf.diagnosis.splits import split_in_time
    from bearing_tf.experiments.diagnosis import Domain, ten_classes, transfer

    loads = {hp: ten_classes(datasets.load_cwru(loads_hp=[hp])) for hp in (1, 2)}
    domains = {
        hp: Domain(*split_in_time(each, counts=(120 * size, 1, 40))) for hp, each in loads.items()
    }
    return seconds(lambda: transfer(domains)), None


@job("`reproduce diagnosis --method elastic-net-lstm`, a seed")
def diagnosis_command(size):
    return command("reproduce", "diagnosis", "--method", "elastic-net-lstm", "--seeds", size), None


@job("`benchmark` from CWRU's 0 HP to 3 HP: `source-only` and `dan`, a seed")
def benchmark_command(size):
    line = "--source", "cwru:0", "--target", "cwru:3", "--method", "source-only,dan"
    return command("benchmark", *line, "--seeds", size), None


@job("3,000 snapshots through `Monitor.update`")
def monitor_object(size):
    from bearing_tf.rul.monitor import Monitor

    snapshots, monitor = datasets.load_pronostia("1_4").snapshots[200:1000], Monitor(25_600, 10)
    stream = itertools.islice(itertools.cycle(snapshots), 3000 * size)
    return seconds(lambda: all(map(monitor.update, stream))), None


@job("`monitor` on 2,800 files", "the same under `OTHER_RELEASE`")
def monitor_command(size):
    return in_both_releases("monitor", run_folder(2800 * size), "--json")


@job("`monitor --report` on 40 files of 1 s, with the speed and the geometry")
def monitor_with_geometry(size):
    Path("pump").mkdir()
    run = datasets.make_run(40 * size, 300 * size, samples=25_600)
    for number, snapshot in enumerate(run.snapshots):
        np.save(f"pump/{number}.npy", snapshot[:, 0])
    machine = "--sample-rate", 25_600, "--rpm", 1800, "--bearing", "pronostia"
    return command("monitor", "pump", *machine, "--report", "pump.html"), None


@job("`train-monitor` on three runs of 200 files")
def train_monitor_command(size):
    for seed in range(3):
        Path(f"run{seed}").mkdir()
        run = datasets.make_run(200 * size, 2000 * size - 400, seed=seed)
        for number, snapshot in enumerate(run.snapshots):
            np.save(f"run{seed}/{number}.npy", snapshot[:, 0])
    options = "--sample-rate", 25_600, "--interval", 10, "--output", "m.keras"
    return command("train-monitor", "run0", "run1", "run2", *options), None


@job("a follower's idle poll of 50,000 files, in processor time")
def monitor_poll(size):
    from bearing_tf.rul.monitor.scanner import Scanner

    names = [f"{number}.npy" for number in range(50_000 * size)]
    for name in names:
        Path(name).touch()
    scanner = Scanner(".", {name: f"{Path(name).stat().st_mtime_ns} 0" for name in names})
    scanner.scan(None)
    start = time.process_time()
    for _ in range(10):
        scanner.scan(None)
    return (time.process_time() - start) / 10, None


@job("a CSV of 10 s at 25.6 kHz", "`np.loadtxt`, with no checks")
def read_csv(size):
    path = logger_file(10 * size)
    ours = seconds(lambda: datasets.read_recording(path), 9)
    return ours, seconds(lambda: np.loadtxt(path, delimiter=","), 9)


@job("`diagnose` on 10 s at 25.6 kHz", "SciPy's envelope spectrum of one fixed band")
def diagnose_function(size):
    import scipy.signal

    from bearing_tf.diagnosis.envelope import diagnose

    recording = outer_fault(10 * size)

    def one_band():
        band_pass = scipy.signal.butter(4, (2000, 5500), "bandpass", fs=25_600, output="sos")
        envelope = np.abs(
            scipy.signal.hilbert(scipy.signal.sosfiltfilt(band_pass, recording.signal))
        )
        return scipy.signal.periodogram(envelope, 25_600, "hann")

    return seconds(lambda: diagnose(recording), 5), seconds(one_band, 5)


@job("`diagnose` on one CSV of 10 s at 25.6 kHz")
def diagnose_command(size):
    return command(
        "diagnose", logger_file(10 * size), "--rpm", 1750, "--bearing", 6205, repeats=3
    ), None


CWRU_OPTIONS = (
    "--columns",
    "X105_DE_time",
    "--sample-rate",
    12_000,
    "--rpm",
    1797,
    "--bearing",
    6205,
)


@job("`diagnose` on 10 CWRU files of 10 s", "the same under `OTHER_RELEASE`")
def diagnose_many_files(size):
    return in_both_releases(
        "diagnose", *[data_folder() / "cwru/105.mat"] * 10 * size, *CWRU_OPTIONS
    )


@job("`diagnose --report` on 10 such files", "the same under `OTHER_RELEASE`")
def diagnose_report(size):
    files = [shutil.copy(data_folder() / "cwru/105.mat", f"{at}.mat") for at in range(10 * size)]
    return in_both_releases("diagnose", *files, *CWRU_OPTIONS, "--report", "r.html")


def lab_folder(files):
    """Returns the arguments that train on it."""
    for seed, fault in zip(range(files), itertools.cycle(["healthy", "outer"])):
        Path("lab", fault).mkdir(parents=True, exist_ok=True)
        signal = datasets.make_recording(fault, duration_s=10, seed=seed).signal
        np.save(f"lab/{fault}/{seed}.npy", signal)
    return "train", "lab", "--output", "m.keras", "--sample-rate", 25_600


@job("`train` on 6 recordings of 10 s")
def train_command(size):
    return command(*lab_folder(6 * size)), None


@job("`classify` on 6 recordings of 10 s")
def classify_command(size):
    command(*lab_folder(6))
    files = list(Path("lab").glob("*/*.npy")) * size
    return command("classify", *files, "--model", "m.keras", "--sample-rate", 25_600), None


def notebook_job(path):
    def run_all(size):
        import nbclient
        import nbformat

        return seconds(nbclient.NotebookClient(nbformat.read(path, 4)).execute), None

    JOBS[path.stem] = (run_all, "run all", "", [1])


for notebook in sorted((Path(__file__).resolve().parents[1] / "notebooks").glob("*.ipynb")):
    notebook_job(notebook)
