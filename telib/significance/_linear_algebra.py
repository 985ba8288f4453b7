"""Operations on rows of observations that the nuisance model and the statistics share."""

import numpy as np
lazy from scipy.fft import next_fast_len

from .._core.jit import Array
from ._regression import COLLINEARITY

# In mean absolute deviations: 6.4 standard deviations of a normal variable. Without it, a few
# outliers would hide a link. At 4, clipped floods gave false links between different years.
_WINSOR_LIMIT = 8


def winsorize(rows: Array, n_observed: Array | int) -> Array:
    """Clip each row of centered values. A row of rounding errors becomes 0."""
    limit = _WINSOR_LIMIT * abs(rows).sum(axis=-1, keepdims=True) / n_observed
    limit *= limit**2 > COLLINEARITY
    clipped = np.minimum(rows, limit)  # twice as fast as clip
    return np.maximum(clipped, -limit, out=clipped)


def compute_whitening(rows: Array) -> Array:
    """Return the matrix that makes rows[..., k, observation] orthonormal, or 0 where collinear."""
    eigenvalues, vectors = np.linalg.eigh(rows @ rows.mT)
    is_kept = eigenvalues > 1e4 * COLLINEARITY * eigenvalues[..., -1:].clip(1)
    return (vectors * np.where(is_kept, eigenvalues, np.inf)[..., None, :] ** -0.5).mT


def compute_power_spectrum(rows: Array) -> Array:
    """Return the periodogram of each row, which is padded to a fast and even length."""
    spectrum = np.fft.rfft(rows, 2 * next_fast_len(-(-rows.shape[-1] // 2), real=True))
    return spectrum.real**2 + spectrum.imag**2
