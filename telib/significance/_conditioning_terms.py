"""What a test accounted for. Each term becomes words only when it is printed."""

from typing import NamedTuple

OWN_PAST = "own past"


class Season(NamedTuple):
    period: float

    def __str__(self) -> str:
        return f"season of period {self.period:.3g}"


class GivenSeries(NamedTuple):
    name: str
    lag: int
    is_range: bool  # whether all lags from 1 to ``lag`` were candidates

    def __str__(self) -> str:
        return f"{self.name} {'up to' if self.is_range else 'at'} lag {self.lag}"


ConditioningTerm = str | Season | GivenSeries
