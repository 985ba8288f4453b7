"""Baselines in plain NumPy, for comparison with telib."""

import numpy as np


def _encode_cells(source, target, n_states, lag=1, history=1, given=None):
    start = max(lag, history)
    n = target.shape[-1]
    columns = [target[..., start - k : n - k] for k in range(1, history + 1)]
    if given is not None:
        columns.append(given[..., start - 1 : -1])
    cells, *rest = columns
    rest += [target[..., start:], source[..., start - lag : n - lag]]
    for column in rest:
        cells = cells * n_states + column
    return cells.ravel(), n_states ** (len(columns) + 2)


def _compute_log_ratios(cells, n_cells, n_states):
    table = np.bincount(cells, minlength=n_cells).reshape(-1, n_states, n_states)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = table * table.sum((1, 2), keepdims=True)
        ratios = ratios / (table.sum(1, keepdims=True) * table.sum(2, keepdims=True))
    return table.ravel(), np.log(np.where(table > 0, ratios, 1)).ravel()


def _compute_information(cells, n_cells, n_states):
    table, log_ratios = _compute_log_ratios(cells, n_cells, n_states)
    return (table * log_ratios).sum() / len(cells)


def compute_transfer_entropy(source, target, n_states, **options):
    return _compute_information(*_encode_cells(source, target, n_states, **options), n_states)


def compute_local_transfer_entropy(source, target, n_states):
    cells, n_cells = _encode_cells(source, target, n_states)
    return _compute_log_ratios(cells, n_cells, n_states)[1][cells]


def compute_transfer_entropy_with_nan(source, target, n_states):
    cells, n_cells = _encode_cells(source, target, n_states)
    return _compute_information(cells[~np.isnan(cells)].astype(int), n_cells, n_states)


def compute_transfer_entropy_of_strings(source, target):
    (labels, source), (_, target) = (np.unique(x, return_inverse=True) for x in (source, target))
    return compute_transfer_entropy(source, target, len(labels))


def run_shift_scan(source, target, n_states, n_lags, radius):
    """Return the statistic and the p-value of a scan over lags 1 to ``n_lags``."""
    start = n_lags + radius
    stop = len(target) - radius + 1
    rows = (target[start - 1 : stop - 1] * n_states + target[start:stop]) * n_states
    lags = range(1 - radius, n_lags + radius + 1)
    profile = [
        _compute_information(rows + source[start - k : stop - k], n_states**3, n_states)
        for k in lags
    ]
    maxima = np.lib.stride_tricks.sliding_window_view(profile, n_lags).max(axis=1)
    return maxima[radius], (maxima >= maxima[radius] - 1e-12).mean()


def compute_quantile_bins(x, n_bins):
    return np.digitize(x, np.quantile(x, np.arange(1, n_bins) / n_bins))


def simulate_random_transition(n, n_states, mu, lag, rng):
    def simulate_chain(is_enabled):
        steps = rng.integers(1, n_states, len(is_enabled)) * (rng.random(len(is_enabled)) < mu)
        return np.cumsum(steps * is_enabled) % n_states

    z = simulate_chain(np.ones(n + lag, bool))
    return simulate_chain(z[:n] == 0), simulate_chain(z[:n] == 0), z[lag:]


def simulate_coupled_arma(n, coupling, rng):
    from scipy.signal import lfilter

    x = lfilter([0, 0.5], [1, -0.5], rng.random(n + 1015))
    drive = (1 - coupling) * 0.5 * rng.random(n + 1000) + coupling * x[:-15]
    return x[-n:], lfilter([1], [1, -0.5 * (1 - coupling)], drive)[-n:]


def simulate_coupled_logistic(n, coupling, rng):
    """A chaotic map cannot be vectorised over time."""
    x = rng.random(15).tolist()
    y = [rng.random()]
    for _ in range(n + 1000):
        y.append((1 - coupling) * 4 * y[-1] * (1 - y[-1]) + coupling * x[-15])
        x.append(4 * x[-1] * (1 - x[-1]))
    return np.array(x[-n:]), np.array(y[-n:])
