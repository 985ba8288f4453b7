"""Describe an effect: its size, its interval, its sign and its grade on the report's scale."""

import math

from ..significance import Significance
from .markup import format_number, round_significant
from .sensitivity import POWER

# The lower limit of each grade, in nats: about a correlation of 0.2, 0.4 and 0.6.
GRADES = {"very weak": -math.inf, "weak": 0.02, "moderate": 0.08, "strong": 0.25}
SCALE_NOTE = (
    "A nat is a unit of information, equal to 1.44 bits. For measured values, an effect of 0.1 "
    "nats shrinks the error of a forecast by about 10%. This page calls an effect weak from "
    "{weak} nats, moderate from {moderate} and strong from {strong}; below that it is very weak."
).format_map(GRADES)
SENSITIVITY_NOTE = (
    f"An effect of that size would be found in about {POWER:.0%} of recordings like this one. It "
    "is calculated for a link at one lag, from the numbers of observations and of lags. It takes a "
    "larger effect if a link between measured values is not linear, or if the source mostly "
    "drifts. For series that drift, try their changes in place of their levels."
)


def get_grade(effect: float) -> str:
    return [grade for grade, lower_limit in GRADES.items() if effect >= lower_limit][-1]


def format_effect(result: Significance) -> tuple[str, str]:
    """Return the effect and its interval, with enough digits to distinguish the two limits."""
    low, high = result.interval
    if low == high:
        return format_number(result.effective), "unknown"
    digits = max(2, 1 + round(math.log10(abs(high) / (high - low))))
    interval = f"{format_number(low, digits)} to {format_number(high, digits)}"
    return format_number(result.effective, digits), interval


def format_graded_effect(effect: float) -> str:
    if math.isinf(effect):
        return "too large to calculate"
    rounded = round_significant(effect, 2)
    return f"{format_number(rounded)} nats ({get_grade(rounded)})"


def describe_sign(source: str, target: str, result: Significance) -> str:
    if not result.sign:
        return f"The test shows no overall rise or fall of {target} with {source}."
    return f"{target} {'rises' if result.sign > 0 else 'falls'} when {source} rises."
