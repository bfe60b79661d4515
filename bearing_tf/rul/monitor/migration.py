"""Bring the models and states of earlier releases to the present format."""

import os
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from bearing_tf.rul.monitor.alarm import Cusum
from bearing_tf.rul.monitor.baseline import KEPT, STRONGER_DB, Baseline, Condition
from bearing_tf.rul.monitor.channel import IMPULSIVE, Channel
from bearing_tf.rul.monitor.detector import KIND, SHIPPED, Detector, read_model
from bearing_tf.rul.monitor.remaining import Decline, RemainingLife
from bearing_tf.rul.monitor.signature import (
    DECIBELS,
    IMPULSIVENESS,
    LEVEL,
    REGULARITY,
    WIDE_BANDS,
    encode,
    rms_db,
)

_NETWORK_ERROR = 0.35  # that format 1 assumes of its second network's relative RUL
_THREE_IN_A_ROW = (0.0, 17.5, 7.0)  # the test nearest to format 1's alarm


@dataclass(frozen=True)
class _WithNetwork(RemainingLife):
    """Also reads the relative RUL that the second network of a format 1 model gives."""

    model: Any

    def observe(self, decline: Decline, contrasts: np.ndarray) -> None:
        decline.add(contrasts)
        mean = encode(contrasts.mean(axis=0, keepdims=True))[..., : self.model.input_shape[-1]]
        decline.rises["network"] = float(self.model.predict_on_batch(mean)[0, 1])


def open_model(model: Any) -> tuple[dict[str, Any], Detector, RemainingLife]:
    """A model's metadata with its `test`, its networks, and its estimator of the remaining life.

    `model` is a Keras model of any format, the path of one, or `None` for the one that ships.
    """
    is_path = model is None or isinstance(model, str | os.PathLike)
    if not (found := read_model(model or SHIPPED) if is_path else None):
        from bearing_tf.layers import load_model  # these two import Keras
        from bearing_tf.metadata import metadata_of

        model = load_model(model or SHIPPED, KIND) if is_path else model
        networks = (each for each in model.layers if each.name.startswith("onset_detector"))
        found = metadata_of(model, KIND), Detector(*(each.get_weights() for each in networks))
    metadata, detector = found
    if "remaining" in metadata:
        return metadata, detector, RemainingLife(**metadata["remaining"])
    return metadata | {"test": _THREE_IN_A_ROW}, detector, _remaining_of_format_1(model, metadata)


def _remaining_of_format_1(model: Any, metadata: dict[str, Any]) -> RemainingLife:
    """Format 1 holds a log-normal prior on a decline's length, and a network for the relative RUL.

    Declines drawn from both are fitted as real ones would be, with that network's answer as the
    feature `network`.
    """
    prior, rng, count = metadata["duration"], np.random.default_rng(0), 4000
    rise = rng.uniform(0, 4, count)
    steps = rng.lognormal(prior["intercept"] + prior["slope"] * rise, prior["spread"])
    steps = np.maximum(steps / metadata["interval_s"], 2)
    age = rng.uniform(1, steps)
    answers = rng.normal(1 - age / steps, _NETWORK_ERROR)
    features = {"peak rise": rise, "log age": np.log(age), "network": answers}
    remaining = RemainingLife.fit(features, steps - age, np.arange(count))
    return _WithNetwork(**asdict(remaining), model=model)


def upgrade_state(state: dict[str, Any], test: tuple[float, float, float]) -> dict[str, Any]:
    """A saved state of any format, in the present one."""
    if state["format_version"] == 1:
        return _from_format_1(state, test)
    if state["format_version"] == 2:
        return state | {"channels": [asdict(_from_format_2(each)) for each in state["channels"]]}
    return state


def _channel(alarm: Cusum, conditions: list[Condition], learning: int, trusted: bool) -> Channel:
    """The first condition sets the baseline's level, since a stronger one may have been a fault."""
    first_db = rms_db(conditions[0].first) if conditions else 0
    kept = [each for each in conditions if learning or rms_db(each.first) < first_db + STRONGER_DB]
    levels_db = sorted(rms_db(each.first) for each in kept for _ in range(min(each.count, KEPT)))
    return Channel(
        alarm, Baseline({"rms": levels_db[-KEPT:]}, levels_db[:KEPT], kept), learning, trusted
    )


def _from_format_2(old: dict[str, Any]) -> Channel:
    ways = [way for way in old["ways"]["ways"] if way["known"] or old["learning"]]
    conditions = [Condition(way["best"], way["recent"], way["count"]) for way in ways]
    return _channel(Cusum(*old["alarm"].values()), conditions, old["learning"], old["vouched"])


def _from_format_1(state: dict[str, Any], test: tuple[float, float, float]) -> dict[str, Any]:
    """Format 1 has one memory for the mean of all channels. It is kept as one channel.

    The next snapshot starts each channel from that memory; see `split_pooled`.
    """
    old, progress = state["tracker"], state["progress"]
    if old["reference"] is None:
        learning, history = max(1, old["learning"] - old["heard"]), old["history"]
        usual = [_with_periodicity(np.median(history, axis=0))] if history else []
        conditions = [Condition(each, each, len(history)) for each in usual]
    else:
        recent = _with_periodicity(np.array(old["reference"]))
        first = recent.copy()
        first[:, LEVEL] -= (rms_db(recent) - old["healthy_db"]) / DECIBELS
        if not old["impacts"]:  # any that it has now came with wear
            first[:, IMPULSIVENESS] = first[:, IMPULSIVENESS].clip(max=0.9 * IMPULSIVE)
        learning, conditions = 0, [Condition(first, recent, old["heard"])]
    alarm = Cusum(
        *test, 2 * test[1] if old["alarm"] else test[2] * sum(old["faulty"]), old["alarm"]
    )
    channel = _channel(alarm, conditions, learning, old["vouched"])
    kept = {name: progress[name] for name in ("count", "time_s", "shape", "age_s", "elapsed_s")}
    steps_s = [progress["step_s"]] if progress["step_s"] else []
    progress = kept | {"steps_s": steps_s, "pooled": True}
    return state | {"progress": progress, "decline": {}, "channels": [asdict(channel)]}


def _with_periodicity(signature: np.ndarray) -> np.ndarray:
    """Format 1 has no periodicity. In a healthy machine it is close to the regularity."""
    wide = signature[:, REGULARITY].reshape(WIDE_BANDS, -1).mean(axis=1)
    return np.column_stack([signature, np.repeat(wide, len(signature) // WIDE_BANDS)])


def split_pooled(pooled: Channel, signatures: list[np.ndarray]) -> list[Channel]:
    """A memory for each channel, shifted by how far its level lies from the mean of all."""
    channels, mean, old = [], np.mean(signatures, axis=0), pooled.baseline.conditions
    # Format 1 read integer WAV files as counts of 16 or 32 bits, and not as shares of full scale.
    weaker = np.mean([(each.recent - mean)[:, LEVEL].mean() for each in old] or [0])
    scale = min(np.log(4) * np.array([0, 15, 31]), key=lambda each: abs(each - weaker))
    for signature in signatures:
        shift = np.zeros_like(signature)
        shift[:, LEVEL] = (signature - mean)[:, LEVEL] - scale
        conditions = [
            Condition(each.first + shift, each.recent + shift, each.count) for each in old
        ]
        alarm = Cusum(**asdict(pooled.alarm))
        channels.append(_channel(alarm, conditions, pooled.learning, pooled.trusted))
    return channels
