"""Closed forms, in nats. They share no code with the estimators, so they check them independently.

The Ising results are for the infinite lattice, with positive magnetisation below the critical
temperature.
"""

import math

import numpy as np
lazy from scipy.special import chdtri, chndtr, ellipkm1

from ._core.checks import validate_float, validate_integer

#: The critical temperature of the infinite square Ising lattice, with J = k = 1.
CRITICAL_TEMPERATURE = 2 / math.log(1 + math.sqrt(2))


def random_transition_te(
    lag: int, *, n_states: int, n_enabling: int, causal_lag: int, mu_target: float, mu_source: float
) -> float:
    """Return the transfer entropy from z in the Random Transition model, at any lag.

    These are eqs 16 and 17 of Abdul Razak and Jensen.

    Parameters
    ----------
    lag
        The lag at which z is read, at least 1.
    n_states, n_enabling, causal_lag
        As in :func:`telib.models.random_transition`.
    mu_target, mu_source
        The transition probabilities of the target and of z.

    Returns
    -------
    float
        The transfer entropy in nats.

    Examples
    --------
    >>> model = dict(n_states=2, n_enabling=1, causal_lag=5, mu_target=0.5, mu_source=0.5)
    >>> round(random_transition_te(5, **model), 6), random_transition_te(4, **model)
    (0.215762, 0.0)
    """
    n_states = validate_integer("n_states", n_states, 2)
    omega = validate_integer("n_enabling", n_enabling, 0, n_states) / n_states
    lag = validate_integer("lag", lag, 1)
    causal_lag = validate_integer("causal_lag", causal_lag, 1)
    mu = validate_float("mu_target", mu_target, 0, 1)
    mu_source = validate_float("mu_source", mu_source, 0, 1)
    autocorrelation = (1 - mu_source * n_states / (n_states - 1)) ** abs(lag - causal_lag)
    if omega in (0, 1):
        return 0.0

    def compute_gain(p_enabled: float) -> float:
        return _compute_kl_divergence(
            [mu * p_enabled, 1 - mu * p_enabled], [mu * omega, 1 - mu * omega]
        )

    enabled_gain = compute_gain(omega + (1 - omega) * autocorrelation)
    disabled_gain = compute_gain(omega * (1 - autocorrelation))
    return omega * enabled_gain + (1 - omega) * disabled_gain


def gated_ising_plateau() -> float:
    """Return the transfer entropy through the gate, at its lag, at infinite temperature.

    Every attempted flip is then accepted, and a site is selected an odd number of times in a sweep
    with probability (1 - exp(-2)) / 2. That is the Random Transition model with two states.

    Returns
    -------
    float
        The transfer entropy in nats.

    Examples
    --------
    >>> round(gated_ising_plateau(), 5)
    0.18003
    """
    mu = (1 - math.exp(-2)) / 2
    return random_transition_te(
        1, n_states=2, n_enabling=1, causal_lag=1, mu_target=mu, mu_source=mu
    )


def ising_energy(temperature: float) -> float:
    """Return Onsager's energy per site.

    Parameters
    ----------
    temperature
        From 0.05 to 10⁶, with J = k = 1.

    Returns
    -------
    float
        The mean energy per site, from -2 to 0.

    Examples
    --------
    >>> round(ising_energy(CRITICAL_TEMPERATURE) ** 2, 6)
    2.0
    """
    coupling = _compute_twice_beta(temperature)
    factor = 2 * math.tanh(coupling) ** 2 - 1  # its square is 1 - k², for the modulus k
    correction = 2 / math.pi * factor * ellipkm1(factor**2) if factor else 0.0
    return float(-(1 + correction) / math.tanh(coupling))


def ising_magnetisation(temperature: float) -> float:
    """Return Yang's magnetisation per site.

    Parameters
    ----------
    temperature
        From 0.05 to 10⁶, with J = k = 1.

    Returns
    -------
    float
        The spontaneous magnetisation, which is 0 at and above the critical temperature.

    Examples
    --------
    >>> round(ising_magnetisation(2.0), 4), ising_magnetisation(3.0)
    (0.9113, 0.0)
    """
    order = 1 - math.sinh(_compute_twice_beta(temperature)) ** -4
    return order ** (1 / 8) if temperature < CRITICAL_TEMPERATURE and order > 0 else 0.0


def ising_covariance(temperature: float, distance: int = 2) -> float:
    """Return the covariance of two spins on a diagonal of the lattice.

    The correlation is a Toeplitz determinant of the Fourier coefficients of the phase of 1 -
    exp(-it) / sinh(2/T)².

    Parameters
    ----------
    temperature
        From 0.05 to 10⁶, with J = k = 1.
    distance
        The number of diagonal steps between the spins, from 1 to 100.

    Returns
    -------
    float
        The mean product of the spins minus the squared magnetisation.

    Examples
    --------
    >>> round(ising_covariance(CRITICAL_TEMPERATURE) * 3 * math.pi**2, 4)
    16.0
    """
    steps = np.arange(validate_integer("distance", distance, 1, 100))
    # The midpoint rule avoids the discontinuity at angle 0.
    angles = (np.arange(2**15) + 0.5) * 2 * np.pi / 2**15
    symbol = 1 - np.exp(-1j * angles) / math.sinh(_compute_twice_beta(temperature)) ** 2
    phase = np.angle(symbol)
    fourier = np.array([np.cos(phase - n * angles).mean() for n in range(-steps[-1], len(steps))])
    correlation = np.linalg.det(fourier[steps[-1] + steps[:, None] - steps])
    return float(correlation - ising_magnetisation(temperature) ** 2)


def ising_mutual_information(temperature: float, distance: int = 2) -> float:
    """Return the mutual information of two spins on a diagonal of the lattice.

    Parameters
    ----------
    temperature, distance
        As in :func:`ising_covariance`.

    Returns
    -------
    float
        The mutual information in nats.

    Examples
    --------
    >>> round(ising_mutual_information(3.0), 5)
    0.00544
    """
    m = ising_magnetisation(temperature)
    covariance = ising_covariance(temperature, distance)
    pairs = [(a, b) for a in (1, -1) for b in (1, -1)]
    independent = [(1 + a * m) * (1 + b * m) / 4 for a, b in pairs]
    joint = [p + a * b * covariance / 4 for p, (a, b) in zip(independent, pairs)]
    return _compute_kl_divergence(joint, independent)


def degrees_of_freedom(
    target_states: int, source_states: int, *, target_history: int = 1, source_history: int = 1
) -> int:
    """Return the degrees of freedom of 2N times the transfer entropy, if every cell can occur.

    Overlapping ordinal patterns do not follow the chi-square distribution with this number.

    Parameters
    ----------
    target_states, source_states
        The number of states of each series, at least 2.
    target_history, source_history
        The history lengths, at most 64.

    Returns
    -------
    int
        The degrees of freedom of the asymptotic chi-square null distribution.

    Examples
    --------
    >>> degrees_of_freedom(3, 3)
    12
    """
    target_states = validate_integer("target_states", target_states, 2)
    source_states = validate_integer("source_states", source_states, 2)
    target_history = validate_integer("target_history", target_history, 0, 64)
    source_history = validate_integer("source_history", source_history, 1, 64)
    n_conditions = target_states**target_history
    return (target_states - 1) * (source_states**source_history - 1) * n_conditions


def bias(n_samples: int, degrees: int) -> float:
    """Return the mean estimate for independent series without autocorrelation.

    The approximation requires a large expected count in every cell.

    Parameters
    ----------
    n_samples
        The number of observations.
    degrees
        The :func:`degrees_of_freedom`.

    Returns
    -------
    float
        The bias in nats.

    Examples
    --------
    >>> bias(1000, degrees_of_freedom(2, 2))
    0.001
    """
    degrees = validate_integer("degrees", degrees, 1, 10**300)
    n_samples = validate_integer("n_samples", n_samples, 1)
    return degrees / (2 * n_samples)


def chi_square_threshold(n_samples: int, degrees: int, *, alpha: float = 0.05) -> float:
    """Return the critical value of the estimate for independent series without autocorrelation.

    Parameters
    ----------
    n_samples, degrees
        As in :func:`bias`.
    alpha
        The significance level.

    Returns
    -------
    float
        The value in nats that the estimate exceeds with probability ``alpha``.

    Examples
    --------
    >>> round(chi_square_threshold(1000, 2), 6)
    0.002996
    """
    degrees = validate_integer("degrees", degrees, 1)
    alpha = validate_float("alpha", alpha, 1e-300, 1)
    n_samples = validate_integer("n_samples", n_samples, 1)
    return float(chdtri(degrees, alpha)) / (2 * n_samples)


def chi_square_power(n_samples: int, degrees: int, te: float, *, alpha: float = 0.05) -> float:
    """Return the probability that the estimate exceeds :func:`chi_square_threshold`.

    It uses the non-central chi-square distribution, which holds for weak couplings and long series.

    Parameters
    ----------
    n_samples, degrees, alpha
        As in :func:`chi_square_threshold`.
    te
        The true transfer entropy in nats.

    Returns
    -------
    float
        The power, from 0 to 1.

    Examples
    --------
    >>> round(chi_square_power(1000, 2, 0.005), 2)
    0.82
    """
    threshold = chi_square_threshold(n_samples, degrees, alpha=alpha)
    noncentrality = 2 * n_samples * validate_float("te", te, 0, 1000)
    return float(1 - chndtr(2 * n_samples * threshold, degrees, noncentrality))


def _compute_twice_beta(temperature: float) -> float:
    return 2 / validate_float("temperature", temperature, 0.05, 10**6)


def _compute_kl_divergence(p: list[float], q: list[float]) -> float:
    return max(0.0, sum(a * math.log(a / b) for a, b in zip(p, q) if a > 0 and b > 0))
