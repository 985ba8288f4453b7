"""Compute verdicts from checks, and display each as HTML with a JSON record for the scorecard."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, get_args

import numpy as np

from ..._core.checks import validate_choice
from .checks import Check, check_above, check_below, check_within
from .text import Html, build_element, display_html, format_subscripts

__all__ = [
    "DEFAULT_MARGIN",
    "Check",
    "ClaimEvaluator",
    "Role",
    "check_above",
    "check_below",
    "check_within",
    "compute_ratio",
]

MIME_TYPE = "application/vnd.telib.verdict+json"
FORMAT_VERSION = 2
DEFAULT_MARGIN = 0.1  # default relative tolerance for "equal" and "near" in a criterion
VERDICT_COLOURS = {
    "reproduced": "#007a5a",
    "partly reproduced": "#8a5a00",
    "not reproduced": "#b33c00",
    "inconclusive": "#5a5f8a",
    "not testable": "#666666",
}
_FINDING_LABELS = {
    "reproduced": "confirmed",
    "partly reproduced": "partly confirmed",
    "not reproduced": "refuted",
}
Role = Literal["central", "supporting", "corollary", "identity"]
OUR_READING = "our reading"


@dataclass(frozen=True)
class VerdictRecord:
    """A verdict in a notebook's output. The field names are the JSON keys of the stored format.

    Version 1 of the format has only the fields without a default, and no ``version`` key.
    """

    key: str
    claim: str
    where: str
    verdict: str
    ours: bool
    role: Role = "supporting"
    readings: dict[str, str] = field(default_factory=dict)  # verdict by reading; empty if only one

    def __post_init__(self) -> None:
        validate_choice("role", self.role, *get_args(Role))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> VerdictRecord:
        fields = dict(data)
        version = fields.pop("version", 1)
        if version > FORMAT_VERSION:
            raise ValueError(
                f"verdict record version {version} exceeds the latest supported version, "
                f"{FORMAT_VERSION}: upgrade telib to read it"
            )
        return cls(**fields)

    @property
    def anchor(self) -> str:
        return f"claim-{self.key}"

    def build_summary(self, url: str = "") -> Html:
        """Return the verdict badge, the claim (linked to ``url``, if given) and its citation."""
        statement = format_subscripts(self.claim)
        remarks = [self.where]
        if len(set(self.readings.values()) - {"inconclusive"}) > 1:
            remarks.append("depends on the reading")
        return build_element(
            "span",
            build_badge(self.verdict, self.ours),
            " ",
            build_element("a", statement, href=url) if url else statement,
            " ",
            build_element("small", f"({'; '.join(remarks)})"),
        )


def compute_ratio(numerator: Any, denominator: Any) -> Any:
    """Return the ratio, with NaN where ``denominator`` is 0. NaN makes a check undecided."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


@dataclass(frozen=True)
class ClaimEvaluator:
    """Computes and displays verdicts.

    ``is_full_size`` is False for a run smaller than the paper's. A failed check then gives
    "inconclusive", while checks that are all met still give "reproduced".
    """

    is_full_size: bool
    paper: int | None = None  # None on a page that has only our own findings

    def compute_verdict(self, checks: Sequence[Check]) -> str:
        has_met = any(check.n_met for check in checks)
        has_failed = any(check.n_failed for check in checks)
        has_undecided = any(check.n_undecided for check in checks)
        if has_met and not has_failed and not has_undecided:
            return "reproduced"
        if has_failed and self.is_full_size and (has_met or not has_undecided):
            return "partly reproduced" if has_met else "not reproduced"
        return "inconclusive"

    def evaluate_claim(
        self,
        key: str,
        claim: str,
        where: str,
        *checks: Check,
        readings: Mapping[str, Callable[[], Sequence[Check]]] | None = None,
        role: Role = "supporting",
    ) -> None:
        """Evaluate ``checks`` (our reading of the paper) and the alternative ``readings``."""
        other_verdicts = {
            name: self.compute_verdict(compute_checks())
            for name, compute_checks in (readings or {}).items()
        }
        verdict = self.compute_verdict(checks)
        reading_verdicts = {OUR_READING: verdict, **other_verdicts} if other_verdicts else {}
        if verdict == "not reproduced":
            if {"reproduced", "partly reproduced"} & set(other_verdicts.values()):
                verdict = "partly reproduced"
            elif "inconclusive" in other_verdicts.values():
                verdict = "inconclusive"
        citation = f"Paper {self.paper}, {where}"
        record = VerdictRecord(
            key, claim, citation, verdict, ours=False, role=role, readings=reading_verdicts
        )
        _display_verdict(record, checks, self._get_size_caveat(verdict))

    def mark_untestable(
        self, key: str, claim: str, where: str, reason: str, role: Role = "supporting"
    ) -> None:
        citation = f"Paper {self.paper}, {where}"
        record = VerdictRecord(key, claim, citation, "not testable", ours=False, role=role)
        _display_verdict(record, [], reason)

    def evaluate_finding(self, key: str, finding: str, *checks: Check) -> None:
        """Evaluate a finding of our own. The scorecard excludes it from the verdict counts."""
        verdict = self.compute_verdict(checks)
        record = VerdictRecord(key, finding, "Our finding", verdict, ours=True)
        _display_verdict(record, checks, self._get_size_caveat(verdict))

    def _get_size_caveat(self, verdict: str) -> str:
        if verdict == "inconclusive" and not self.is_full_size:
            return "This run is below full size, so it cannot count against the statement."
        return ""


def get_verdict_label(verdict: str, is_finding: bool) -> str:
    return _FINDING_LABELS.get(verdict, verdict) if is_finding else verdict


def build_badge(verdict: str, is_finding: bool = False) -> Html:
    colour = VERDICT_COLOURS[verdict]
    style = f"background: {colour}; color: white; padding: .1em .5em; border-radius: .3em"
    return build_element(
        "span",
        get_verdict_label(verdict, is_finding),
        style=f"{style}; print-color-adjust: exact",
        class_="verdict",
    )


def _display_verdict(record: VerdictRecord, checks: Sequence[Check], note: str) -> None:
    """Styles are inline, because a notebook viewer does not load the site's style sheet."""
    parts = [
        build_element(
            "p",
            format_subscripts(f"We require that {check.criterion}."),
            Html("<br>"),
            build_element("i", format_subscripts(check.result)),
        )
        for check in checks
    ]
    if record.readings:
        items = (
            build_element("li", format_subscripts(f"{reading}: {verdict}"))
            for reading, verdict in record.readings.items()
        )
        parts += [
            build_element("p", "The verdict under each reading:"),
            build_element("ul", *items),
        ]
    if note:
        parts.append(build_element("p", format_subscripts(note)))
    details = build_element(
        "details",
        build_element(
            "summary", record.build_summary(), style="display: list-item; cursor: pointer"
        ),
        build_element("div", *parts, style="margin: .5em 0 0 1.2em"),
        id=record.anchor,
        class_="claim",
    )
    display_html(details, data={MIME_TYPE: {"version": FORMAT_VERSION, **asdict(record)}})
