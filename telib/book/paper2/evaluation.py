"""Estimates from repeated searches, and verdicts under every reading of the paper."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ..._core.jit import Array
from ..utilities.claims import Check, ClaimEvaluator, Role, build_badge
from ..utilities.estimates import Estimate, estimate_mean
from ..utilities.text import (
    build_element,
    display_table,
    display_text,
    format_number,
    format_subscripts,
)
from .size_search import SIZE_GRID_RATIO, SizeSearch

EQUIVALENCE_FACTOR = 1.5  # two values of N_min within this factor count as equal
Criterion = Callable[[SizeSearch], list[Check]]


def estimate_geometric_mean(log_values: Array) -> Estimate:
    """Return the geometric mean over searches (axis 0), given the logs of sizes or size ratios."""
    return Estimate(*np.exp(estimate_mean(log_values, step=math.log(SIZE_GRID_RATIO))))


def estimate_size_factor(log_ratios: Array) -> Estimate:
    """Return the geometric mean of the size ratios, inverted where it is below 1."""
    return estimate_geometric_mean(np.where(log_ratios.mean(axis=0) < 0, -log_ratios, log_ratios))


def format_estimate(estimate: Iterable[float]) -> str:
    """Format ``estimate`` as "mean (low to high)", to 2 significant digits."""
    return "{} ({} to {})".format(*(format_number(number, 2) for number in estimate))


def fit_line(log_sizes: Array, x: Array) -> Array:
    """Regress each row of ``log_sizes`` on ``x`` by least squares, and return the fitted values."""
    centred_x = x - x.mean()
    row_means = log_sizes.mean(axis=1, keepdims=True)
    cross_products = (log_sizes * centred_x).sum(axis=1, keepdims=True)
    return row_means + centred_x * cross_products / (centred_x**2).sum()


def find_worst_residual(log_sizes: Array, x: Array) -> Array:
    """Return each row's ``fit_line`` residual at the ``x`` that maximises |mean residual|."""
    residuals = log_sizes - fit_line(log_sizes, x)
    return residuals[:, abs(residuals.mean(axis=0)).argmax()]


@dataclass
class ReadingsEvaluator:
    """Evaluates each claim with the primary ``search`` and with each of ``other_searches``."""

    search: SizeSearch
    other_searches: Mapping[str, SizeSearch]
    # claim → (primary verdict, verdict by name of reading)
    _verdicts: dict[str, tuple[str, dict[str, str]]] = field(default_factory=dict)

    def evaluate_claim(
        self,
        key: str,
        claim: str,
        location: str,
        criterion: Criterion,
        variants: Mapping[str, Criterion] | None = None,
        role: Role = "supporting",
    ) -> None:
        """Display the verdict on ``claim``, which the paper makes at ``location``.

        ``variants`` are further readings for this claim only, evaluated with the primary search.
        """
        primary_checks = criterion(self.search)
        other_checks = {name: criterion(search) for name, search in self.other_searches.items()}
        other_checks |= {name: variant(self.search) for name, variant in (variants or {}).items()}
        # ``readings`` takes callables. ``checks.copy`` returns the checks without recomputing them.
        readings = {name: checks.copy for name, checks in other_checks.items()}
        evaluator = self._evaluator
        evaluator.evaluate_claim(
            key, claim, location, *primary_checks, readings=readings, role=role
        )
        other_verdicts = {
            name: evaluator.compute_verdict(checks) for name, checks in other_checks.items()
        }
        self._verdicts[claim] = evaluator.compute_verdict(primary_checks), other_verdicts

    def mark_untestable(self, key: str, claim: str, location: str, missing_content: str) -> None:
        """Display ``claim`` as not testable, because the paper's text lacks ``missing_content``."""
        reason = f"Our copy of the paper has lost {missing_content}."
        self._evaluator.mark_untestable(key, claim, location, reason)

    def show_differences(self) -> None:
        """Display the claims whose verdict depends on the reading.

        A change to or from "inconclusive" is sampling error, and is not listed.
        """
        rows = []
        for claim, (primary_verdict, other_verdicts) in self._verdicts.items():
            differences = [
                build_element("div", f"{name}: ", build_badge(verdict), " ")
                for name, verdict in other_verdicts.items()
                if verdict != primary_verdict and "inconclusive" not in (primary_verdict, verdict)
            ]
            if differences:
                differences_cell = build_element("div", *differences)
                rows.append(
                    [format_subscripts(claim), build_badge(primary_verdict), differences_cell]
                )
        display_table(["claim", "our reading alone", "other readings"], rows)
        display_text(f"Of our {len(self._verdicts)} verdicts, {len(rows)} depend on the reading.")

    @property
    def _evaluator(self) -> ClaimEvaluator:
        return ClaimEvaluator(is_full_size=self.search.is_full_size, paper=2)
