"""Bring models and states of format 1, as release 0.1.0 wrote them, to the present format."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from bearing_tf.rul.monitor.alarm import MEMORY, Cusum
from bearing_tf.rul.monitor.channel import IMPULSIVE, Channel
from bearing_tf.rul.monitor.remaining import RemainingLife
from bearing_tf.rul.monitor.signature import (
    DECIBELS,
    IMPULSIVENESS,
    LEVEL,
    REGULARITY,
    WIDE_BANDS,
    loudness_db,
)
from bearing_tf.rul.monitor.ways import Way, Ways

_NETWORK_ERROR = 0.35  # that format 1 assumes of its second network's relative RUL
_THREE_IN_A_ROW = (0.0, 17.5, 7.0)  # the test nearest to format 1's alarm


def upgrade_facts(facts: dict[str, Any]) -> dict[str, Any]:
    """Give a model's facts a `test` and a `remaining`.

    Format 1 holds a log-normal prior on a decline's length, and a second network that gives the
    relative RUL. Declines drawn from both are fitted as real ones would be, with that network's
    answer as the feature `network`.
    """
    if "remaining" in facts:
        return facts
    prior, rng, count = facts["duration"], np.random.default_rng(0), 4000
    rise = rng.uniform(0, 4, count)
    steps = rng.lognormal(prior["intercept"] + prior["slope"] * rise, prior["spread"])
    steps = np.maximum(steps / facts["interval_s"], 2)
    age = rng.uniform(1, steps)
    heard = rng.normal(1 - age / steps, _NETWORK_ERROR)
    features = {"peak rise": rise, "log age": np.log(age), "network": heard}
    remaining = RemainingLife.fit(pd.DataFrame(features), steps - age, np.arange(count))
    return facts | {"test": _THREE_IN_A_ROW, "remaining": asdict(remaining)}


def upgrade_state(state: dict[str, Any], test: tuple[float, float, float]) -> dict[str, Any]:
    """Format 1 has one memory for the mean of all channels. It is kept as one channel.

    The next snapshot starts each channel from that memory; see `split_pooled`.
    """
    old, progress = state["tracker"], state["progress"]
    channel = Channel(Cusum(*test), Cusum(*test), vouched=old["vouched"], heard=old["heard"])
    history = np.array(old["history"], np.float32)
    if old["reference"] is None:
        channel.learning = max(1, old["learning"] - old["heard"])
        if len(history):
            usual = _with_rhythm(np.median(history, axis=0))
            channel.ways = Ways([Way(usual, usual, len(history))])
    else:
        recent = _with_rhythm(np.array(old["reference"], np.float32))
        best = recent.copy()
        best[:, LEVEL] -= (loudness_db(recent) - old["healthy_db"]) / DECIBELS
        if not old["impacts"]:  # any that it has now came with wear
            best[:, IMPULSIVENESS] = best[:, IMPULSIVENESS].clip(max=0.9 * IMPULSIVE)
        channel.learning, channel.ways = 0, Ways([Way(recent, best, max(old["heard"], 21), True)])
    channel.alarm.raised = old["alarm"]
    channel.alarm.total = channel.alarm.strongest * (MEMORY if old["alarm"] else sum(old["faulty"]))
    kept = {name: progress[name] for name in ("count", "time_s", "shape", "age_s", "elapsed_s")}
    steps_s = [progress["step_s"]] if progress["step_s"] else []
    progress = kept | {"steps_s": steps_s, "pooled": True}
    return state | {"progress": progress, "decline": {}, "channels": [asdict(channel)]}


def _with_rhythm(signature: np.ndarray) -> np.ndarray:
    """Format 1 has no rhythm. In a healthy machine it is close to the regularity."""
    wide = signature[:, REGULARITY].reshape(WIDE_BANDS, -1).mean(axis=1)
    return np.column_stack([signature, np.repeat(wide, len(signature) // WIDE_BANDS)])


def split_pooled(pooled: Channel, signatures: list[np.ndarray]) -> list[Channel]:
    """A memory for each channel, shifted by how far its level lies from the mean of all."""
    channels, mean = [], np.mean(signatures, axis=0)
    # Format 1 heard integer WAV files as counts of 16 or 32 bits, and not as shares of full scale.
    quieter = np.mean([(way.recent - mean)[:, LEVEL].mean() for way in pooled.ways.ways] or [0])
    scale = min(np.log(4) * np.array([0, 15, 31]), key=lambda each: abs(each - quieter))
    for signature in signatures:
        shift = np.zeros_like(signature)
        shift[:, LEVEL] = (signature - mean)[:, LEVEL] - scale
        channel = Channel.from_dict(asdict(pooled))
        for way in channel.ways.ways:
            way.recent, way.best = way.recent + shift, way.best + shift
        channels.append(channel)
    return channels
