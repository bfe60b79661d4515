"""Every way to move a classifier from one load to the others."""

from collections.abc import Mapping

from bearing_tf.diagnosis.adaptation import adapt, domain_distance, reestimate_statistics
from bearing_tf.diagnosis.classifier import evaluate
from bearing_tf.diagnosis.rivals import plain_accuracy
from bearing_tf.diagnosis.training import train_classifier
from bearing_tf.experiments.diagnosis import Domains, transfer, tuned
from bearing_tf.experiments.sweep import Row
from bearing_tf.layers.coral import coral
from bearing_tf.layers.mmd import Adaptation, mmd

LOSSES: dict[str, Adaptation] = {"mmd": mmd, "coral": coral}


def from_one_load(
    domains: Domains, source: int, seed: int = 0, losses: Mapping[str, Adaptation] = LOSSES
) -> list[Row]:
    """A row for each other load and each method. Only `few-labels` reads a target label.

    `distance` is the squared MMD between the two loads' training windows, as the source-only
    model sees them.
    """
    train = domains[source].train
    model = train_classifier(train, tuned(), seed)
    rows = []
    for target in sorted(set(domains) - {source}):
        unlabelled, test = domains[target].train, domains[target].test
        models = {"source-only": model, "new-statistics": reestimate_statistics(model, unlabelled)}
        for name, loss in losses.items():
            models[name] = adapt(model, train, unlabelled, seed, adaptation=loss)
        accuracies = {name: evaluate(each, test)["accuracy"] for name, each in models.items()}
        (few_labels,) = transfer(domains, source, target, seed=seed)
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
