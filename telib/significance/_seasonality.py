"""Candidate seasons: the lines in a prewhitened periodogram, with their harmonics.

Features are indexed [k, trial, time], and are centered with 0 in their gaps.
"""

import math
from collections.abc import Iterable

import numpy as np

from .._core.jit import Array, kernel
from ._conditioning_terms import Season
from ._deterministic_terms import prewhiten
from ._regression import compute_critical_value

_MAX_SEASONS = 6  # bounds the time on a series with a broad spectral peak
_MAX_HARMONICS = 12  # a weekend or a peaked season is no sine, and its harmonics are shared too
_MIN_CYCLES = 3  # a slower wave is a trend
_BANDWIDTH = 32  # frequencies on each side of a line; with fewer, the noise floor is too uncertain


def detect_seasons(features: Array, is_observed: Array) -> list[tuple[Season, Array]]:
    """Return each season with its waves [k, trial, time]. Each trial may have its own phase."""
    n_features, n_trials, n_times = features.shape
    size = 2 << (n_times - 1).bit_length()
    # A line is the best of all frequencies against an estimated floor, so it counts 20-fold.
    line_threshold, harmonic_threshold = compute_critical_value(
        2 * n_trials, np.array([20 * max(n_features, 1) * n_times, _MAX_HARMONICS])
    ) / (2 * n_trials)
    seasons: list[tuple[Season, Array]] = []
    while n_features and n_times >= _BANDWIDTH and len(seasons) < _MAX_SEASONS:
        whitened, _ = prewhiten(*prewhiten(features, is_observed))  # flattens a steep spectrum
        power = _compute_relative_power(whitened, size)
        power[:, : math.ceil(_MIN_CYCLES * size / n_times)] = 0
        feature, peak = np.unravel_index(power.argmax(), power.shape)
        if power[feature, peak] < line_threshold:
            break
        frequency = _refine_frequency(whitened[feature], 2 * math.pi * peak / size, math.pi / size)
        harmonics = np.arccos(np.cos(frequency * np.arange(1, _MAX_HARMONICS + 1)))  # aliased
        indices = np.rint(harmonics * size / (2 * math.pi)).astype(int)
        indices[power[:, indices].max(axis=0) <= harmonic_threshold] = indices[0]
        waves = []
        for k in np.sort(np.unique(indices, return_index=True)[1]):
            features, pair = _subtract_sinusoid(features, is_observed, harmonics[k], int(feature))
            waves.append(pair)
        seasons.append((Season(2 * math.pi / harmonics[0]), np.concatenate(waves)))
    return seasons


def find_fundamentals(seasons: Iterable[Season], n_times: int) -> list[Season]:
    """Leave out each season that ``n_times`` samples cannot tell from a harmonic of another."""
    fundamentals: list[Season] = []
    for season in sorted(seasons, reverse=True):
        ratios = (other.period / season.period for other in fundamentals)
        # The distance to the nearest harmonic, in cycles over the whole series.
        distances = (
            abs(ratio - round(ratio)) / ratio * n_times / season.period for ratio in ratios
        )
        if all(distance > _MIN_CYCLES for distance in distances):
            fundamentals.append(season)
    return fundamentals


def _compute_relative_power(features: Array, size: int) -> Array:
    """Return power[k, frequency] as a multiple of the noise floor around it."""
    _, n_trials, n_times = features.shape
    spectra = np.fft.rfft(features.astype(np.float32), size, norm="ortho")  # or NumPy widens it
    power = (spectra.real**2 + spectra.imag**2).sum(axis=1) + np.float32(1e-6 / size)
    radius = min(_BANDWIDTH * size // n_times, power.shape[1] - 1)
    log_floor = _average_around(np.log(power), radius)
    # A geometric mean ignores the lines, and is lower than the mean by this factor.
    log_floor += 1 / (2 * n_trials) + 1 / (12 * n_trials**2)
    return np.divide(power, np.exp(log_floor, out=log_floor), out=power)


@kernel
def _average_around(rows: Array, radius: int) -> Array:
    """Average the ``2 * radius`` values around each one, reflected at either end of a row."""
    means, n = np.empty_like(rows), rows.shape[1]
    for row, mean in zip(rows, means):
        total = 0.0
        for i in range(-radius, radius):
            total += row[abs(i)]
        for i in range(n):
            entering, leaving = min(i + radius, 2 * n - 1 - i - radius), abs(i - radius)
            total += np.float64(row[np.uint64(entering)]) - row[np.uint64(leaving)]
            mean[i] = total / (2 * radius)
    return means


def _refine_frequency(trials: Array, frequency: float, max_step: float) -> float:
    """Maximize the periodogram near ``frequency`` by Newton's method."""
    time = np.arange(trials.shape[1]) - trials.shape[1] / 2
    for _ in range(3):
        phasors = np.exp(1j * frequency * time)
        s0, s1, s2 = (trials @ (phasors * time**k) for k in range(3))
        slope = -np.vdot(s0, s1).imag
        curvature = np.vdot(s0, s2).real - np.vdot(s1, s1).real
        frequency += float(np.clip(slope / max(curvature, 1e-9), -max_step, max_step))
    return frequency


def _subtract_sinusoid(
    features: Array, is_observed: Array, frequency: float, leading: int
) -> tuple[Array, Array]:
    """Return the residuals, and the fit to feature ``leading`` in phase and in quadrature."""
    angle = frequency * np.arange(is_observed.shape[1])
    wave = np.stack([np.cos(angle), np.sin(angle)])
    inverse = np.linalg.pinv(wave * is_observed[:, None] @ wave.T, 1e-9)
    weights = np.einsum("rab,krb->kra", inverse, features @ wave.T)
    pair = np.stack([weights[leading] @ wave, weights[leading, :, ::-1] * [-1, 1] @ wave])
    return features - weights @ wave * is_observed, pair
