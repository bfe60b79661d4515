"""Train each source's model once, move it to each target by each method, and score it."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import keras
import numpy as np
import pandas as pd

from bearing_tf.copying import Backbone
from bearing_tf.diagnosis.classifier import (
    Settings,
    build_classifier,
    class_numbers,
    classes_of,
    hidden_features,
    predict_proba,
)
from bearing_tf.diagnosis.frames import to_frames
from bearing_tf.diagnosis.splits import Windows
from bearing_tf.diagnosis.training import train_classifier
from bearing_tf.experiments.diagnosis import tuned
from bearing_tf.experiments.sweep import Row, sweep, unless_diverged
from bearing_tf.experiments.transfer_benchmark.backbones import BACKBONES
from bearing_tf.experiments.transfer_benchmark.methods import TRANSFER_METHODS, Method, few_labels
from bearing_tf.experiments.transfer_benchmark.tasks import Task

MAPPED = 200  # windows of each domain whose features are kept, for a map


def benchmark(
    tasks: Sequence[Task],
    methods: Sequence[str] | Mapping[str, Method] = tuple(TRANSFER_METHODS),
    seeds: Iterable[int] = range(5),
    *,
    backbone: str | Backbone = "lstm",
    epochs: int | None = None,
    resume: bool = False,
) -> pd.DataFrame:
    """A row for each task, seed and method. `joblib.parallel_config` says where the trainings run.

    Args:
        tasks: From `load_tasks`.
        methods: Names in `TRANSFER_METHODS`, or functions like those by a name of yours.
        seeds: Each trains its own source model, which all methods and targets share.
        backbone: `lstm`, `wdcnn`, `resnet`, or one of your own. Given the raw input, all but the
            LSTM read the waveform, shape `(batch, samples, 1)`.
        epochs: Of the training on the source; by default 10, or 30 for the raw input.
        resume: As for `sweep`. It also shows the progress.

    Returns:
        The `accuracy` of the target's test windows, the `recording_accuracy` by each recording's
        mean probabilities, and the method's own `seconds`. `prediction` has each test window's class.
        For the first seed, `features` has some windows of each domain as the model sees them.
        If a training `diverged`, its scores are NaN.

    Example:
        >>> from bearing_tf.experiments import benchmark, load_tasks
        >>> tasks = load_tasks(["cwru:0"], ["cwru:3"], simulated=True, notify=len)
        >>> benchmark(tasks, ["source-only", "adabn"], [0], epochs=1).method.tolist()
        ['source-only', 'adabn']
    """
    chosen: Mapping = methods if isinstance(methods, Mapping) else {each: each for each in methods}
    for names, known in ((chosen.values(), TRANSFER_METHODS), ([backbone], BACKBONES)):
        if unknown := [each for each in names if isinstance(each, str) and each not in known]:
            raise ValueError(f"There is no {unknown[0]!r}; choose from {', '.join(known)}.")
    # Each step is given only its own windows, so that it is resumed whatever the other tasks are.
    # Tasks that have the very same source windows share a model.
    seeds, sources = list(seeds), {(id(each.train), each.input): each for each in tasks}
    grid = [
        {"train": each.train, "input": each.input, "seed": seed, "backbone": backbone}
        for each, seed in product(sources.values(), seeds)
    ]
    trained = sweep(_train_on_source, epochs, grid, resume=resume).to_dict("records")
    models = dict(zip(product(sources, seeds), trained, strict=True))
    grid = [
        {"task": task, "seed": seed, "backbone": backbone, "name": name, "method": method}
        | {"mapped": seed == seeds[0], "source_model": models[(id(task.train), task.input), seed]}
        for task, seed, (name, method) in product(tasks, seeds, chosen.items())
    ]
    return sweep(_transfer, epochs, grid, resume=resume)


def _settings(input: str, backbone: str | Backbone, epochs: int | None) -> Settings:
    network = BACKBONES[backbone] if isinstance(backbone, str) else backbone
    settings = tuned(front_end=input, backbone=network)
    if network and input == "raw":
        settings = replace(settings, front_end="waveform", learning_rate=Settings.learning_rate)
    elif network and isinstance(backbone, str):  # it slides along frequency, and not along time
        settings = replace(settings, backbone=partial(_sideways, network))
    return replace(settings, epochs=epochs or settings.epochs)


def _sideways(network: Backbone) -> keras.Layer:
    return keras.Sequential([keras.layers.Permute((2, 1)), network()])


def _train_on_source(
    epochs: int | None, train: Windows, input: str, seed: int, backbone: str | Backbone
) -> list[Row]:
    """The weights as plain lists, which any worker can be sent and a sweep can keep."""
    settings, started = _settings(input, backbone, epochs), time.perf_counter()
    model = unless_diverged(partial(train_classifier, train, settings, seed), "source-only")
    weights = [each.tolist() for each in model.get_weights()] if model else []
    return [{"weights": weights, "seconds": time.perf_counter() - started}]


def _transfer(
    epochs: int | None,
    task: Task,
    seed: int,
    backbone: str | Backbone,
    name: str,
    method: str | Method,
    mapped: bool,
    source_model: Row,
) -> list[Row]:
    model, started = None, time.perf_counter()
    if source_model["weights"]:
        settings = _settings(task.input, backbone, epochs)
        frames = to_frames(task.train, settings.front_end)
        model = build_classifier(frames, task.train, settings, seed)
        model.set_weights(list(map(np.array, source_model["weights"])))
        move = TRANSFER_METHODS[method] if isinstance(method, str) else method
        target = task.unlabelled if move is few_labels else _without_labels(task.unlabelled, seed)
        started = time.perf_counter()
        model = unless_diverged(partial(move, model, task.train, target, seed), name)
    seconds = source_model["seconds"] if name == "source-only" else time.perf_counter() - started
    row = {"source": task.source, "target": task.target, "method": name, "seed": seed}
    row |= {"accuracy": np.nan, "recording_accuracy": np.nan, "seconds": seconds}
    row |= {"diverged": not model, "prediction": None, "features": None}
    if model and mapped:
        found = (hidden_features(model, mapped_windows(each)) for each in (task.train, task.test))
        row["features"] = np.concatenate(list(found), dtype=float).round(3).tolist()
    return [row | _scores(model, task) if model else row]


def mapped_windows(windows: Windows) -> Windows:
    """Those whose features a row keeps."""
    return windows.take(np.arange(0, len(windows.samples), len(windows.samples) // MAPPED or 1))


def _without_labels(windows: Windows, seed: int) -> Windows:
    """Their order and their recordings' names would give the labels away too."""
    shuffled = windows.take(np.random.default_rng(seed).permutation(len(windows.samples)))
    origin = shuffled.origin.assign(label="", bearing=None, start=0)
    return replace(shuffled, origin=origin.assign(recording=origin.index.astype(str)))


def _scores(model: keras.Model, task: Task) -> Row:
    probabilities, truth = predict_proba(model, task.test), class_numbers(model, task.test)
    by_file = pd.DataFrame(probabilities).groupby([task.files, truth]).mean()
    guesses, file_truth = probabilities.argmax(axis=1), by_file.index.get_level_values(1)
    return {
        "accuracy": float(np.mean(guesses == truth)),
        "recording_accuracy": float(np.mean(by_file.idxmax(axis=1) == file_truth)),
        "prediction": np.array(classes_of(model))[guesses].tolist(),
    }
