"""Step 5: the result of a test, and its sentence."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._core.checks import validate_float
from .._core.jit import Array
from .._core.serialization import convert_to_json_value
from ._conditioning_terms import ConditioningTerm
from ._diagnostics import Comparison, Diagnostics
from ._null_distribution import compute_pvalue
from ._variable_types import MIN_COUNT_PER_CELL

_Z = 1.96
DEPENDENCE_REMARKS = {
    "distributed": "The evidence is spread over several lags, and the best shows only part of it.",
    "nonlinear": "The dependence is nonlinear.",
    "variance": "The evidence lies in the target's variance, more than in its mean.",
}
_SURROGATES = {
    "matched": "matched shuffles",
    "shift": "shifts of the source",
    "shuffle": "shuffles of the source",
}

_EXPORTED_ATTRIBUTES = (
    "direction",
    "units",
    "statistic",
    "effective",
    "interval",
    "pvalue",
    "smallest_pvalue",
    "best_lag",
    "sign",
    "dependence",
    "same_step",
    "echo_lag",
    "n_observations",
    "n_cells",
    "undersampled",
    "null",
    "lags",
    "profile",
    "skipped_lags",
    "variable_types",
    "accounted_for",
)


@dataclass(frozen=True, repr=False, eq=False)
class Significance:
    """What :func:`surrogate_test` and :func:`scan_lags` return. It prints as a sentence.

    Attributes
    ----------
    statistic
        The transfer entropy at ``best_lag``, beyond what is ``accounted_for``. For a continuous
        target in the default test it is -ln(1 - r²) / 2, where r is a partial correlation.
    effective
        The statistic less what the surrogates have at that lag. It can be negative.
    pvalue
        The share of the surrogates and the data itself that reach ``statistic``. If no surrogate
        does and ``n_surrogates`` was left open, the matched shuffle extends their tail.
    null_distribution
        One value per surrogate: its largest over the scanned lags. The default test combines
        several statistics, so there it is the value of ``statistic`` that would tie the surrogate.
    n_observations
        The windows behind ``statistic``.
    best_lag
        The lag with the largest value.
    lags
        The scanned lags that have windows.
    profile
        The value at each. The matched shuffle scales all to the windows of the best, so that one
        :meth:`threshold` serves.
    skipped_lags
        The lags that gaps leave without a window.
    variable_types
        How each series was taken, by name: ``"continuous"`` or ``"categorical"``.
    dependence
        Where the evidence lies, or None if p > 0.05: ``"linear"``, ``"distributed"`` over several
        lags, ``"nonlinear"``, in the target's ``"variance"``, or between ``"categorical"`` states.
    null
        ``"matched"``, ``"shift"`` or ``"shuffle"``.
    smallest_pvalue
        The lowest ``pvalue`` that this test allows, however strong the coupling.
    """

    statistic: float
    effective: float
    pvalue: float
    null_distribution: Array
    n_observations: int
    best_lag: int
    lags: Array
    profile: Array
    skipped_lags: tuple[int, ...]
    conditioning_terms: tuple[ConditioningTerm, ...]
    variable_types: dict[str, str]
    dependence: str | None
    null: str
    smallest_pvalue: float
    direction: str
    units: str
    _nats_per_unit: float
    _tail_scale: float  # p falls by a factor e over this much; 0 if it is only counted
    _max_effective: float
    _inflation: float
    _is_ordered: bool
    _diagnose: Callable[[], Diagnostics]

    @cached_property
    def _diagnostics(self) -> Diagnostics:
        return self._diagnose()

    @property
    def accounted_for(self) -> tuple[str, ...]:
        """What the source had to add to, such as ``("own past", "season of period 12")``.

        A bare given series is named with the longest delay that was considered.
        """
        return tuple(map(str, self.conditioning_terms))

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% limits of ``effective``. The lower is above 0 only if p ≤ 0.05."""
        null_mean = self.statistic - self.effective
        margin = max(min(self.threshold(), float(self.null_distribution.max())) - null_mean, 0)
        half = _Z**2 * self._diagnostics.variance_slope / self._nats_per_unit / 2

        def solve_limit(estimate: float, side: int) -> float:
            """Invert the test for the true value, as in Wilson's interval."""
            return estimate + half + side * math.sqrt(half**2 + 2 * half * estimate + margin**2)

        low = max(solve_limit(max(self.effective, 0), -1), 0) if self.pvalue <= 0.05 else 0
        return min(low, self.effective), solve_limit(max(self.effective, self._max_effective, 0), 1)

    @property
    def sign(self) -> int:
        """+1 if the target rises with the source, and -1 if it falls.

        It is 0 if neither is significant, or if a series has no order.
        """
        return self._diagnostics.sign if self._is_ordered and self.pvalue <= 0.05 else 0

    @property
    def same_step(self) -> bool:
        """Whether the series are clearly related at lag 0, and more so than at lag 1."""
        return self._diagnostics.same_step

    @property
    def echo_lag(self) -> int | None:
        """For a categorical target, a lag of 0 or less with as strong a dependence, or None.

        If there is one, the direction cannot be told from these symbols.
        """
        return self._diagnostics.echo_lag

    @property
    def n_cells(self) -> int:
        """The cells of the table, counting the states that occur; 0 if there is no table."""
        return self._diagnostics.n_cells

    @property
    def undersampled(self) -> bool:
        """Whether the table has under five observations per cell."""
        return self.n_observations < MIN_COUNT_PER_CELL * self.n_cells

    def threshold(self, alpha: float = 0.05) -> float:
        """Return the value that ``statistic`` must exceed for p ≤ ``alpha``.

        Parameters
        ----------
        alpha
            The significance level. Below ``smallest_pvalue``, the threshold is infinite.
        """
        n_allowed = validate_float("alpha", alpha, 0, 1) * (len(self.null_distribution) + 1)
        ranked = np.concatenate([[math.inf], np.sort(self.null_distribution)[::-1], [-math.inf]])
        if self._tail_scale and alpha >= self.smallest_pvalue and n_allowed < 1:
            return float(ranked[1] - self._tail_scale * math.log(n_allowed))
        return float(ranked[math.floor(n_allowed)])

    def predicts(self, alpha: float = 0.05) -> bool:
        """Return whether p ≤ ``alpha`` and, for a categorical target, ``echo_lag`` is None.

        Parameters
        ----------
        alpha
            The significance level.
        """
        return self.pvalue <= validate_float("alpha", alpha, 0, 1) and self.echo_lag is None

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain values, ready for ``json.dumps``.

        Returns
        -------
        dict
            The attributes by name, with ``n_surrogates`` in place of ``null_distribution``, and
            ``threshold`` and ``predicts`` at the 5% level. An infinite value is None.
        """
        fields = {name: getattr(self, name) for name in _EXPORTED_ATTRIBUTES}
        fields["n_surrogates"] = len(self.null_distribution)
        fields["threshold"] = self.threshold()
        fields["predicts"] = self.predicts()
        return convert_to_json_value(fields)

    def __repr__(self) -> str:
        scanned = f", the best of {len(self.lags)} lags," if len(self.lags) > 1 else ""
        low, high = self.interval
        text = (
            f"Transfer entropy {self.direction} at lag {self.best_lag}{scanned} is "
            f"{self.statistic:.3g} {self.units} (effective {self.effective:z.3g}, 95% interval "
            f"{low:z.2g} to {high:z.2g}) from {self.n_observations:,} observations: "
            f"p = {self.pvalue:.2g} against {len(self.null_distribution):,} "
            f"{_SURROGATES[self.null]}."
        )
        if self.sign:
            text += f" The target {'rises' if self.sign > 0 else 'falls'} with the source."
        if self.dependence in DEPENDENCE_REMARKS:
            text += f" {DEPENDENCE_REMARKS[self.dependence]}"
        for variable_type in dict.fromkeys(self.variable_types.values()):
            names = (name for name, taken in self.variable_types.items() if taken == variable_type)
            text += f" Taken as {variable_type}: {', '.join(names)}."
        if self.accounted_for:
            text += f" Accounted for: {', '.join(self.accounted_for)}."
        if self.smallest_pvalue > 0.05:
            text += (
                f" No coupling could give p below {self.smallest_pvalue:.2g} here: the series is "
                "too short for these lags, or the surrogates are too few."
            )
        elif self.pvalue <= self.smallest_pvalue:
            text += " That is the smallest p that this test gives."
        if self.skipped_lags:
            text += (
                f" Skipped, as gaps leave no window: lag {', '.join(map(str, self.skipped_lags))}."
            )
        if self.undersampled:
            text += (
                f" The table is undersampled: it has {self.n_cells:,} cells. If numbers are "
                "measurements, set n_bins."
            )
        if self.pvalue <= 0.05 and self.echo_lag is not None:
            text += (
                f" But the direction cannot be told from these symbols: the dependence is as "
                f"strong at lag {self.echo_lag}, where the source does not lead. This may be an "
                "echo of influence the other way, or influence may run both ways."
            )
        return text


def build_result(found: Comparison, base: float, extend_tail: bool, **fields: Any) -> Significance:
    """Convert ``found`` to units of ``base``. ``fields`` are passed on as they are."""
    unit, statistic = math.log(base), float(found.profile.max())
    pvalue, smallest, tail_scale = compute_pvalue(
        statistic, found.surrogates, found.n_observations, extend_tail, found.n_sure_ties
    )
    return Significance(
        statistic=statistic / unit,
        effective=float(statistic - found.null_mean) / unit,
        pvalue=pvalue,
        null_distribution=found.surrogates / unit,
        n_observations=found.n_observations,
        best_lag=int(found.lags[found.profile.argmax()]),
        lags=found.lags,
        profile=found.profile / unit,
        dependence=found.dependence if pvalue <= 0.05 else None,
        smallest_pvalue=smallest,
        units={math.e: "nats", 2: "bits"}.get(base, f"base-{base:g} units"),
        _nats_per_unit=unit,
        _tail_scale=tail_scale / unit,
        _max_effective=found.max_effective / unit,
        _inflation=found.inflation,
        _diagnose=found.diagnose,
        **fields,
    )
