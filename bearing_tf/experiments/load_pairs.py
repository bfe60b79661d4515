"""Every way to move a classifier from one load to the others."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import keras
import numpy as np

from bearing_tf.diagnosis.adaptation import adapt, domain_distance, reestimate_statistics
from bearing_tf.diagnosis.classifier import evaluate
from bearing_tf.diagnosis.own_data.baseline import plain_accuracy
from bearing_tf.diagnosis.splits import Windows
from bearing_tf.diagnosis.training import batch_norm_layers, train_classifier
from bearing_tf.experiments.diagnosis import Domains, transfer, tuned
from bearing_tf.experiments.sweep import Row, unless_diverged
from bearing_tf.layers import DANN, coral, mmd
from bearing_tf.layers.adaptation import Adaptation

LOSSES: dict[str, Adaptation] = {"mmd": mmd, "coral": coral, "dann": DANN}


def from_one_load(
    domains: Domains,
    source: int,
    seed: int = 0,
    losses: Mapping[str, Adaptation] = LOSSES,
    **choices: Any,
) -> list[Row]:
    """Train at one load, and move to each other load in every way.

    Args:
        domains: From `load_domains`.
        source: The load to train at, in HP.
        seed: For every training.
        losses: The methods to give `adapt`, by name.
        choices: Go to the classifier's `Settings`, such as `backbone`.

    Returns:
        A row for each other load and each method. Only `few-labels` reads a target label.
        `distance` is the squared MMD between the two loads, as the source-only model sees them.
        If a training `diverged`, its accuracy is NaN.

    Example:
        >>> from bearing_tf.experiments import from_one_load, load_domains
        >>> rows = from_one_load(load_domains([0, 3], simulated=True), 0, losses={}, epochs=1)
        >>> rows[0]["target"], rows[0]["method"]
        (3, 'source-only')
    """
    train = domains[source].train
    model = unless_diverged(partial(train_classifier, train, tuned(**choices), seed), "source-only")
    rows = []
    for target in sorted(set(domains) - {source}):
        unlabelled, test = domains[target].train, domains[target].test
        models = {"source-only": model}
        if model and batch_norm_layers(model):
            models["adabn"] = reestimate_statistics(model, unlabelled)
        models |= adapted_models(model, train, unlabelled, seed, losses)
        accuracies = {
            name: evaluate(each, test)["accuracy"] if each else np.nan
            for name, each in models.items()
        }
        (few_labels,) = transfer(domains, source, target, seed=seed, **choices)
        accuracies["few-labels-before-tuning"] = few_labels["accuracy_before"]
        accuracies["few-labels"] = few_labels["accuracy"]
        accuracies["plain-features"] = plain_accuracy(train, test, seed)
        pair = {"source": source, "target": target, "seed": seed}
        distance = domain_distance(model, train, unlabelled) if model else np.nan
        rows += [
            pair
            | {"method": name, "accuracy": each, "distance": distance, "diverged": math.isnan(each)}
            for name, each in accuracies.items()
        ]
    return rows


def adapted_models(
    model: keras.Model | None,
    source: Windows,
    target: Windows,
    seed: int,
    losses: Mapping[str, Adaptation],
) -> dict[str, keras.Model | None]:
    """The model adapted with each loss. `None` stands for a training that diverged."""
    return {
        name: model
        and unless_diverged(partial(adapt, model, source, target, seed, adaptation=loss), name)
        for name, loss in losses.items()
    }
