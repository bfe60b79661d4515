"""Prepare continuous signals for a classifier."""

from fractions import Fraction

import numpy as np
import scipy  # loads `scipy.signal`, which takes a second, only when it is used


def band_limit(signal: np.ndarray, from_hz: float, to_hz: float, top_hz: float) -> np.ndarray:
    """Resample to `to_hz` and keep only what lies below `top_hz`, alike for every `from_hz`.

    Resampling alone leaves its filter's mark just under the new Nyquist frequency, and a network
    would learn which recordings had been resampled. The common low-pass removes that region.

    Args:
        signal: Shape `(samples,)`.
        from_hz, to_hz: Its sample rate, and that of the result.
        top_hz: At most 0.4 times either rate.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.signals import band_limit
        >>> band_limit(np.ones(48_000), 48_000, 12_000, top_hz=4000).shape
        (12000,)
    """
    if not top_hz <= 0.4 * min(from_hz, to_hz):
        raise ValueError(
            f"A recording at {min(from_hz, to_hz):g} Hz does not reach {top_hz:g} Hz, which the "
            f"classifier reads up to; record at {top_hz / 0.4:g} Hz or more."
        )
    ratio = Fraction(to_hz / from_hz).limit_denominator(1000)
    centred = signal - signal.mean(dtype=np.float64)
    resampled = scipy.signal.resample_poly(centred, *ratio.as_integer_ratio())
    low_pass = scipy.signal.firwin(301, top_hz, window=("kaiser", 9), fs=to_hz)
    return scipy.signal.oaconvolve(resampled, low_pass, "same").astype(np.float32)


def add_noise(windows: np.ndarray, snr_db: float, rng: np.random.Generator) -> np.ndarray:
    """Add white noise, so that in each row 10 log10(signal power / noise power) is `snr_db`."""
    noise = rng.standard_normal(windows.shape, dtype=np.float32)
    ratio = np.mean(windows**2, axis=1, keepdims=True) / np.mean(noise**2, axis=1, keepdims=True)
    return windows + noise * np.sqrt(ratio / 10 ** (snr_db / 10))


def shifted(waveforms: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each of `(examples, samples, ...)` rolled round by a random amount, and half upside down."""
    starts = rng.integers(waveforms.shape[1], size=len(waveforms))
    signs = rng.choice(np.array([-1, 1], np.float32), len(waveforms))
    return np.stack(
        [
            sign * np.concatenate([each[start:], each[:start]])
            for each, start, sign in zip(waveforms, starts, signs, strict=True)
        ]
    )


def shifted_frames(frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As `shifted`, for waveforms that are folded into `(examples, steps, samples)`."""
    return shifted(frames.reshape(len(frames), -1), rng).reshape(frames.shape)
