"""Every way to move a classifier from one load to the others."""

from collections.abc import Mapping
from typing import Any

from bearing_tf.diagnosis.adaptation import adapt, domain_distance, reestimate_statistics
from bearing_tf.diagnosis.classifier import evaluate
from bearing_tf.diagnosis.rivals import plain_accuracy
from bearing_tf.diagnosis.training import normalised_layers, train_classifier
from bearing_tf.experiments.diagnosis import Domains, transfer, tuned
from bearing_tf.experiments.sweep import Row
from bearing_tf.layers import DANN, MMD, coral
from bearing_tf.layers.adaptation import Adaptation

LOSSES: dict[str, Adaptation] = {"mmd": MMD, "coral": coral, "dann": DANN}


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

    Example:
        >>> rows = from_one_load(load_domains([0, 3], simulated=True), 0, losses={}, epochs=1)
        >>> rows[0]["target"], rows[0]["method"]
        (3, 'source-only')
    """
    train = domains[source].train
    model = train_classifier(train, tuned(**choices), seed)
    rows = []
    for target in sorted(set(domains) - {source}):
        unlabelled, test = domains[target].train, domains[target].test
        models = {"source-only": model}
        if normalised_layers(model):
            models["new-statistics"] = reestimate_statistics(model, unlabelled)
        for name, loss in losses.items():
            models[name] = adapt(model, train, unlabelled, seed, adaptation=loss)
        accuracies = {name: evaluate(each, test)["accuracy"] for name, each in models.items()}
        (few_labels,) = transfer(domains, source, target, seed=seed, **choices)
        accuracies["few-labels-before-tuning"] = few_labels["accuracy_before"]
        accuracies["few-labels"] = few_labels["accuracy"]
        accuracies["plain-features"] = plain_accuracy(train, test, seed)
        pair = {"source": source, "target": target, "seed": seed}
        distance = domain_distance(model, train, unlabelled)
        rows += [
            pair | {"method": name, "accuracy": accuracy, "distance": distance}
            for name, accuracy in accuracies.items()
        ]
    return rows
