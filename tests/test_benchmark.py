"""The benchmark: its losses against NumPy, its tasks, its protocol, and what the command writes."""

import json
import shutil
import subprocess
from dataclasses import replace
from functools import partial

import keras
import numpy as np
import pandas as pd
import pytest
import scipy.spatial.distance
import scipy.special
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from keras import layers, ops

from bearing_tf.cli.benchmark_output import summary
from bearing_tf.datasets import Rig, make_recording
from bearing_tf.diagnosis import Settings, adapt, cut_windows, evaluate, train_classifier
from bearing_tf.experiments import TRANSFER_METHODS, benchmark, load_tasks
from bearing_tf.experiments.transfer_benchmark import protocol
from bearing_tf.experiments.transfer_benchmark.backbones import BACKBONES
from bearing_tf.experiments.transfer_benchmark.losses import CDAN, joint_mmd, local_mmd
from bearing_tf.experiments.transfer_benchmark.mcd import MCD
from bearing_tf.layers import DANN, DomainAdaptation

CLASSES = ("healthy", "inner", "outer")


def batch(seed):
    """Source and target features, their predictions, and the source's labels."""
    rng = np.random.default_rng(seed)
    features = rng.normal([[[0]], [[0.5]]], 1, (2, 12, 5)).astype("float32")
    predictions = rng.dirichlet([0.5] * 4, (2, 12)).astype("float32")
    return *features, *predictions, rng.integers(3, size=12)


def kernel(points, widths=(0.25, 0.5, 1, 2, 4)):
    squares = scipy.spatial.distance.cdist(points, points, "sqeuclidean")
    return np.mean([np.exp(-squares / squares.mean() / width) for width in widths], axis=0)


@given(st.integers(0, 999))
def test_the_joint_mmd_matches_numpy(seed):
    source, target, ours, theirs, _ = batch(seed)
    k = kernel(np.vstack([source, target])) * kernel(np.vstack([ours, theirs]), [1])
    expected = k[:12, :12].mean() + k[12:, 12:].mean() - 2 * k[:12, 12:].mean()
    assert float(joint_mmd(source, target, ours, theirs)) == pytest.approx(expected, abs=1e-5)


@given(st.integers(0, 999))
def test_the_local_mmd_matches_numpy(seed):
    source, target, _, theirs, labels = batch(seed)
    k, each_class = kernel(np.vstack([source, target])), []
    for label in set(labels) & set(theirs.argmax(axis=1)):
        a, b = (
            (labels == label) / np.sum(labels == label),
            theirs[:, label] / theirs[:, label].sum(),
        )
        each_class.append(a @ k[:12, :12] @ a + b @ k[12:, 12:] @ b - 2 * a @ k[:12, 12:] @ b)
    found = local_mmd(source, target, labels, theirs)
    assert float(found) == pytest.approx(np.mean(each_class), abs=1e-5)


@pytest.mark.parametrize("kind", [DANN, CDAN])
def test_an_adversarial_loss_is_the_critics_cross_entropy(kind):
    source, target, ours, theirs, _ = batch(0)
    layer, given = kind(8), {"source_predictions": ours, "target_predictions": theirs}
    found = float(layer(source, target, **given if kind is CDAN else {}))
    if kind is CDAN:
        source, target = np.einsum("dnc,dnf->dncf", [ours, theirs], [source, target]).reshape(
            2, 12, -1
        )
    w, b, v, c = layer.get_weights()
    of_source, of_target = scipy.special.expit(
        np.maximum(np.stack([source, target]) @ w + b, 0) @ v + c
    )
    assert found == pytest.approx(-np.log(of_source * (1 - of_target)).mean() / 2, 1e-5)


def test_mcd_takes_its_three_steps_in_turn():
    source, target, *_, labels = batch(0)
    inputs = keras.Input((5,))
    features = layers.Dense(6, name="generator")(inputs)
    outputs = {
        "features": features,
        "predictions": layers.Dense(3, "softmax", name="softmax")(features),
    }
    trainer = MCD(keras.Model(inputs, outputs), weight=2.0)
    trainer.build((source.shape, target.shape))
    trainer.compile(keras.optimizers.SGD(0.1))
    parts = [*map(trainer.network.get_layer, ("generator", "softmax")), trainer.second]
    steps = [(1, 0, [True] * 3), (1, -2, [False, True, True]), (0, 2, [True, False, False])]
    for of_task, of_discrepancy, learns in steps:
        (w, b), *heads = before = [each.get_weights() for each in parts]
        ours, theirs = (
            [scipy.special.softmax((x @ w + b) @ v + c, axis=1) for v, c in heads]
            for x in (source, target)
        )
        task = sum(-np.log(each[range(12), labels]).mean() for each in ours)
        expected = of_task * task + of_discrepancy * np.abs(np.subtract(*theirs)).mean()
        trainer.reset_metrics()
        assert trainer.train_on_batch((source, target), labels) == pytest.approx(expected, 1e-3)
        after = [each.get_weights()[0] for each in parts]
        assert [(new != old[0]).any() for new, old in zip(after, before, strict=True)] == learns


def machine(load_n, faults=CLASSES, seed=0):
    rig = Rig(load_n=load_n, sample_rate_hz=12_000, resonance_hz=3000)
    return [
        make_recording(each, rig=rig, duration_s=2, seed=seed + at)
        for at, each in enumerate(faults)
    ]


OWN = {"a": machine(4000), "b": machine(5000, seed=10), "c": machine(6000, (*CLASSES, "ball"), 20)}


def small():
    return keras.Sequential(
        [layers.Flatten(), layers.Dense(8), layers.BatchNormalization(momentum=0.5)]
    )


def brief(task):
    return task._replace(train=task.train.few(40), unlabelled=task.unlabelled.few(40))


TASK = brief(load_tasks(["a"], ["b"], own=OWN)[0])


def test_the_test_windows_share_no_sample_with_those_adapted_on():
    (task,) = load_tasks(["a"], ["b"], own=OWN)
    assert task.unlabelled.origin.start.max() + 2048 < task.test.origin.start.min()


def test_nothing_is_left_out_in_silence():
    said, unlabelled = [], replace(machine(1000, seed=50)[0], name="x", fault=None)
    own = OWN | {"c": [*OWN["c"], unlabelled]}
    to_c, from_c = load_tasks(["a", "c"], ["c", "a"], own=own, notify=said.append)
    assert set(to_c.test.labels) == set(CLASSES)
    assert "ball" in from_c.train.labels
    assert said == [
        "c: left out 1 recording(s) with no label.",
        "c: left out 1 recording(s), as a lacks ball; it has healthy, inner, outer.",
    ]


@pytest.mark.filterwarnings("ignore:The domains differ in their sizes")
def test_a_pooled_source_has_one_class_for_a_kind_of_fault_whether_or_not_it_has_a_size():
    sized = [replace(each, diameter_in=0.007 * (each.fault != "healthy")) for each in OWN["a"]]
    (task,) = load_tasks([["a", "c"]], ["b"], classes=["Healthy", "inner"], own=OWN | {"a": sized})
    assert set(task.train.labels) == {"healthy", "inner"}


def test_only_a_recording_that_is_used_can_lower_the_sample_rate():
    said, slow = [], replace(OWN["c"][-1], sample_rate_hz=6000)
    own = OWN | {"b": [*OWN["b"], slow]}
    assert load_tasks(["a"], ["b"], own=own, notify=len)[0].test.cut.top_hz == 4000
    assert load_tasks(["b"], ["a"], own=own, notify=said.append)[0].test.cut.top_hz == 2000
    assert "is sampled at 6000 Hz" in said[0]


def test_several_sources_are_trained_on_together_and_a_target_can_be_mostly_healthy():
    (task,) = load_tasks([["a", "c"]], ["b"], own=OWN, healthy_share=0.9)
    assert (task.source, task.train.origin.recording.nunique()) == ("a+c", 7)
    assert [np.mean(each.labels == "healthy") for each in task[-2:]] == pytest.approx([0.9] * 2)


@pytest.mark.parametrize(
    ("sources", "targets", "options", "cause"),
    [
        (["cwur"], ["a"], {}, "cwur is no manifest, folder or data set"),
        (["cwru:7"], ["a"], {}, "loads are 0, 1, 2 and 3"),
        (["a"], ["a"], {}, "no task"),
        (["a"], ["copy"], {}, "hold the same signal"),
        (["a"], ["b"], {"classes": ["inner", "outter"]}, "No domain has the class 'outter'"),
        (["a"], ["b"], {"classes": ["inner"]}, "a source needs two or more"),
        (["a"], ["b"], {"healthy_share": 90}, "between 0 and 1"),
        (["a"], ["b"], {"input": "wavelets"}, "must be one of spectrum"),
    ],
)
def test_a_mistake_is_named(sources, targets, options, cause):
    copy = [replace(each, signal=3 * each.signal[500:]) for each in OWN["a"]]
    with pytest.raises(ValueError, match=cause):
        load_tasks(sources, targets, own=OWN | {"copy": copy}, **options)


def test_every_method_runs_and_the_source_is_trained_once(monkeypatch):
    trainings = []
    monkeypatch.setattr(
        protocol, "train_classifier", lambda *a: trainings.append(a) or train_classifier(*a)
    )
    table = benchmark([TASK], seeds=[0], backbone=small)
    assert table.method.tolist() == list(TRANSFER_METHODS)
    assert (table.recording_accuracy == 1).all()
    assert table.accuracy.tolist() == [
        np.mean(each == TASK.test.labels) for each in table.prediction
    ]
    benchmark([TASK, TASK._replace(target="again")], ["source-only"], [0], backbone=small)
    assert len(trainings) == 2


def test_only_few_labels_is_given_the_targets_labels():
    seen = []

    def spy(model, source, target, seed):
        seen.append(target.origin)
        return model

    wrong = TASK.unlabelled.origin.assign(label=np.roll(TASK.unlabelled.labels, 40))
    misled = TASK._replace(unlabelled=replace(TASK.unlabelled, origin=wrong))
    methods = {"spy": spy, "few-labels": "few-labels"}
    table = benchmark([TASK, misled], methods, [0], backbone=small)
    assert table.accuracy[1] > 0.9 > 0.5 > table.accuracy[3]
    pd.testing.assert_frame_equal(*seen)
    assert seen[0].recording.str.isdecimal().all()
    assert seen[0].recording.is_unique


def test_a_method_can_bring_its_own_training_step_and_one_that_diverges_keeps_its_row():
    steps = []

    class Counting(DomainAdaptation):
        def train_step(self, *args):
            steps.append(1)
            return super().train_step(*args)

    methods = {
        "own": partial(adapt, trainer=Counting, epochs=1),
        "lost": partial(adapt, adaptation=lambda source, target: ops.log(-ops.sum(source**2))),
    }
    with pytest.warns(UserWarning, match="lost: Training diverged"):
        table = benchmark([TASK], methods, [0], backbone=small)
    assert steps
    assert table.diverged.tolist() == table.accuracy.isna().tolist() == [False, True]
    assert summary(table, [TASK])[0].lost.tolist() == ["1 of 1 diverged"]


@pytest.mark.parametrize("name", ["wdcnn", "resnet"])
def test_a_convolutional_backbone_reads_the_waveform_and_any_other_input(name):
    shapes = []

    def watched():
        note = layers.Lambda(lambda x: shapes.append(x.shape[1:]) or x)
        return keras.Sequential([note, BACKBONES[name]()])

    table = benchmark(
        [TASK._replace(input="raw")], ["source-only"], [0], backbone=watched, epochs=12
    )
    assert (set(map(tuple, shapes)), table.accuracy[0] > 0.6) == ({(2048, 1)}, True)
    for shape in ((255, 4), (3, 3)):
        assert len(BACKBONES[name]()(np.ones((2, *shape), "float32")).shape) == 2


@pytest.mark.parametrize("name", ["healthy", "as new"])
def test_adapting_to_a_mostly_healthy_machine_invents_no_fault_and_forgets_none(name):
    def renamed(windows):
        return replace(windows, origin=windows.origin.replace({"label": {"healthy": name}}))

    healthy = renamed(cut_windows(OWN["b"][:1], 90))
    train, test, target = (
        renamed(TASK.train),
        renamed(TASK.test),
        healthy + cut_windows(OWN["b"][1:], 10),
    )
    model = train_classifier(train, Settings(backbone=small))
    matched, plain = (adapt(model, train, target, match_classes=each) for each in (True, False))
    assert evaluate(plain, healthy)["accuracy"] < 0.7
    assert evaluate(matched, healthy)["accuracy"] > 0.98
    assert evaluate(matched, test)["accuracy"] > 0.95


def test_the_table_has_students_intervals_and_paired_gains():
    scores = np.random.default_rng(0).uniform(0.5, 1, (3, 2, 5))
    levels = {"target": [*"xyz"], "method": ["source-only", "dan"], "seed": range(5)}
    index = pd.MultiIndex.from_product(levels.values(), names=levels)
    table = pd.Series(scores.ravel(), index, name="accuracy").reset_index().assign(source="s")
    cells, _ = summary(table, [TASK] * 3)

    def cell(values, sign=""):
        low, high = scipy.stats.ttest_1samp(100 * values, 0).confidence_interval()
        return f"{(low + high) / 2:{sign}.1f} ± {(high - low) / 2:.1f}"

    gains = np.diff(scores.mean(axis=2))[:, 0]
    expected = [*map(cell, scores[:, 1]), cell(scores[:, 1].mean(axis=0)), cell(gains, "+")]
    assert cells.dan.tolist() == expected


def test_the_command_on_a_folder_and_a_manifest_writes_everything_and_resumes(
    command, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    names, lines = ("Healthy", "=1+$x$", "outer"), ["file,label,columns"]
    for name, ours, theirs in zip(names, OWN["a"], OWN["b"], strict=True):
        (tmp_path / "lab_1&2%" / name).mkdir(parents=True)
        np.save(f"lab_1&2%/{name}/1.npy", ours.signal)
        np.save(f"{theirs.fault}.npy", np.column_stack([theirs.signal, theirs.signal[::-1]]))
        lines.append(f'{theirs.fault}.npy,{name.lower()},"0,1"')
    (tmp_path / "plant.csv").write_text("\n".join(lines))
    line = ["benchmark", "--source", "lab_1&2%", "--target", "plant.csv", "--sample-rate", 12_000]
    line += ["--method", "source-only,adabn", "--seeds", 2, "--epochs", 2]
    rows = json.loads(command(*line, "--json", "--output", "out")[1])
    assert [(row["seed"], row["method"], row["recording_accuracy"]) for row in rows] == [
        (seed, method, 1) for seed in (0, 1) for method in ("source-only", "adabn")
    ]
    monkeypatch.setattr(protocol, "train_classifier", None)
    assert json.loads(command(*line, "--json")[1]) == rows
    assert "gain over source-only" in command(*line)[1]
    shutil.copy("plant.csv", "mill.csv")
    assert json.loads(command(*line, "--target", "mill.csv", "--json")[1])[:4] == rows
    assert "There is no 'mmd'; choose from" in command(*line, "--method", "mmd")[2]

    predictions = pd.read_csv("out/predictions.csv")
    right = (predictions.label == predictions.prediction).groupby(
        [predictions.seed, predictions.method], sort=False
    )
    assert right.mean().tolist() == pytest.approx(pd.read_csv("out/rows.csv").accuracy.tolist())
    assert set(predictions.label) == {"healthy", "'=1+$x$", "outer"}
    assert "| lab\\_1\\&2% to plant.csv |" in (tmp_path / "out/table.md").read_text("utf-8")
    assert r"lab\_1\&2\% to plant.csv &" in (tmp_path / "out/table.tex").read_text("utf-8")
    assert len(list(tmp_path.glob("out/task-1-*.png"))) == 2
    if shutil.which("pdflatex"):
        page = r"\documentclass{article}\usepackage{graphicx,booktabs}"
        page += r"\begin{document}\input{out/table}\end{document}"
        subprocess.run(["pdflatex", "-halt-on-error", page], check=True, capture_output=True)
