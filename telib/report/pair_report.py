"""Test two columns in both directions, and format the results as the sections of a report."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from ..io import Step
from ..plotting import isolate_right_to_left
from ..significance._conditioning_terms import OWN_PAST, GivenSeries, Season
from ..significance._result import DEPENDENCE_REMARKS
from . import figures
from .components import (
    CAUSALITY_CAVEAT,
    Analysis,
    Section,
    build_finding,
    build_name_cell,
    build_paragraphs,
    format_pvalue,
    join_items,
)
from .effects import (
    GRADES,
    SCALE_NOTE,
    SENSITIVITY_NOTE,
    describe_sign,
    format_effect,
    format_graded_effect,
    get_grade,
)
from .markup import Html, build_table, format_number, round_significant
from .settings import ALPHA
from .study import DirectionResult, ProgressCallback, Study


def analyse_pair(study: Study, report_progress: ProgressCallback) -> Analysis:
    tested = study.scan_directions(report_progress)
    directions = list(map(_isolate_names, tested))
    step = study.recording.step

    ranked, comparison, noise_caveat = directions, "", ""
    if all(direction.result.predicts(ALPHA) for direction in directions):
        ranked = sorted(directions, key=lambda direction: -direction.result.effective)
        comparison = _compare_directions(*ranked)
        noise_caveat = _describe_measurement_noise(ranked[1])
    headlines = [_format_headline(direction, step) for direction in ranked]
    conclusion = [
        build_finding(headline, " ".join(_describe_result(direction, study)), _is_link(direction))
        for headline, direction in zip(headlines, ranked)
    ]
    conclusion[1:1] = build_paragraphs(comparison)
    conclusion += build_paragraphs(noise_caveat, SCALE_NOTE, *_list_caveats(directions, step))
    return Analysis(
        f"Does {directions[0].source} predict {directions[0].target}?",
        [*headlines, comparison] if comparison else headlines,
        {"directions": list(map(_export_direction, tested))},
        Section("Conclusion", conclusion),
        Section(
            "The evidence",
            _build_evidence_blocks(directions, step),
            figures.build_lag_chart(tested, step),
        ),
        Section("Is the recording long enough?", _build_power_blocks(directions)),
    )


def _isolate_names(direction: DirectionResult) -> DirectionResult:
    source, target = map(isolate_right_to_left, (direction.source, direction.target))
    return direction._replace(source=source, target=target)


def _export_direction(direction: DirectionResult) -> dict[str, Any]:
    return {
        "source": direction.source,
        "target": direction.target,
        **direction.result.to_dict(),
        "min_detectable_effect": direction.min_detectable_effect,
        "passes_time_reversal": direction.passes_time_reversal,
    }


def _is_link(direction: DirectionResult) -> bool:
    return direction.result.predicts(ALPHA) and direction.passes_time_reversal is not False


def _format_headline(direction: DirectionResult, step: Step) -> str:
    source, target, result, _ = direction
    if _is_link(direction):
        return f"{source} predicts {target}, {result.best_lag * step} ahead."
    if result.predicts(ALPHA):
        return f"{source} seems to predict {target}, but noise in {target} could explain that."
    if result.pvalue <= ALPHA or direction.min_detectable_effect > GRADES["strong"]:
        return f"These data cannot tell whether {source} predicts {target}."
    return f"These data do not show that {source} predicts {target}."


def _compare_directions(stronger: DirectionResult, weaker: DirectionResult) -> str:
    source, target, *_ = stronger
    sentence = f"Both directions are significant. The effect from {source} to {target} is"
    if weaker.result.effective <= 0:
        return f"{sentence} the larger: the other is too small to measure."
    ratio = format_number(stronger.result.effective / weaker.result.effective, 2)
    if stronger.result.interval[0] <= weaker.result.interval[1]:
        return f"{sentence} {ratio} times the reverse, but their intervals overlap."
    return f"{sentence} {ratio} times the reverse."


def _describe_measurement_noise(weaker: DirectionResult) -> str:
    source, target, *_ = weaker
    caveat = (
        f"Measurement noise alone can give a reverse link: if {target} drives {source} and is "
        f"measured with noise, the past of {source} tells what {target} really was."
    )
    if weaker.passes_time_reversal:
        return (
            f"{caveat} The link from {source} to {target} passes a time-reversed test, which most "
            "links of that kind fail, but not all."
        )
    if weaker.passes_time_reversal is None:
        return f"{caveat} That was not tested, as it takes a linear link between measured values."
    return caveat


def _describe_result(direction: DirectionResult, study: Study) -> Iterator[str]:
    source, target, result, _ = direction
    step = study.recording.step
    lags = study.settings.lags
    effect_size, interval = format_effect(result)
    pvalue_text = f"p = {format_pvalue(result.pvalue)}".replace("= <", "<")
    yield (
        f"The effect is {effect_size} nats (95% interval {interval}; {pvalue_text}), "
        f"after accounting for {join_items(_describe_conditioning_terms(direction, step))}."
    )
    if _is_link(direction):
        correlation = math.sqrt(-math.expm1(-2 * max(result.effective, 0)))
        yield (
            f"That is a {get_grade(result.effective)} effect: as much information as a "
            f"correlation of {correlation:.2f} carries."
        )
        yield describe_sign(source, target, result)
        if result.dependence in DEPENDENCE_REMARKS:
            yield DEPENDENCE_REMARKS[result.dependence]
        if result.pvalue > ALPHA / 2:
            yield "The evidence is thin: it would not survive a correction for the two directions."
        if len(lags) > 1 and result.best_lag == lags[-1]:
            yield "The best lag is at the edge of the scan, and may lie beyond it: raise max_lag."
        elif len(lags) > 1 and result.best_lag == lags[0] > 1:
            yield "The best lag is at the edge of the scan, and may lie below it: lower min_lag."
    elif result.predicts(ALPHA):
        yield (
            f"That is a {get_grade(result.effective)} effect, and it fails the time-reversed test: "
            "a true link usually turns around when the recording is read backwards, and this one "
            "does not."
        )
    elif result.pvalue <= ALPHA:
        yield (
            f"The two are related, but most strongly where {source} does not lead. So this may be "
            f"an echo of {target}, or of something that drives both."
        )
    else:
        yield (
            "The smallest effect that this recording would show is "
            f"{format_graded_effect(direction.min_detectable_effect)}."
        )
    if skipped := result.skipped_lags:
        skipped_text = (
            join_items(lag * step for lag in skipped)
            if len(skipped) < 5
            else f"{len(skipped)} lags"
        )
        yield f"Gaps leave too little to test at {skipped_text}."


def _describe_conditioning_terms(direction: DirectionResult, step: Step) -> Iterator[str]:
    """Yield a phrase for each conditioning term, with times in the unit of ``step``."""
    periods = []
    for term in direction.result.conditioning_terms:
        if isinstance(term, Season):
            periods.append(round_significant(term.period, 3) * step)
        elif isinstance(term, GivenSeries):
            name = isolate_right_to_left(term.name)
            yield (
                f"the last {term.lag * step} of {name}"
                if term.is_range
                else f"{name} at lag {term.lag}"
            )
        elif term == OWN_PAST:
            yield f"the past of {direction.target} itself"
        else:
            yield str(term)
    if periods:
        *shorter, longest = sorted(periods, key=lambda period: period.size)
        lengths = join_items([*(f"{period.size:g}" for period in shorter), longest])
        yield f"{'cycles' if shorter else 'a cycle'} of about {lengths}"


def _list_caveats(directions: Sequence[DirectionResult], step: Step) -> Iterator[str]:
    source, target, *_ = directions[0]
    if any(direction.result.same_step for direction in directions):
        yield (
            f"{source} and {target} are related within one step ({step}). Which of them leads "
            "inside that time, only a finer recording can tell."
        )
    yield (
        f"The two directions are two tests, each at the {ALPHA:.0%} level over all its lags. So "
        f"unrelated series show a link in one direction or the other in up to {2 * ALPHA:.0%} of "
        f"reports. {CAUSALITY_CAVEAT}"
    )


def _build_evidence_blocks(directions: Sequence[DirectionResult], step: Step) -> list[Html]:
    results = [direction.result for direction in directions]
    rows = [
        ["best lag", *(str(result.best_lag * step) for result in results)],
        ["TE (nats)", *(format_number(result.statistic) for result in results)],
        ["effect (nats)", *(format_effect(result)[0] for result in results)],
        ["95% interval", *(format_effect(result)[1] for result in results)],
        ["p", *(format_pvalue(result.pvalue) for result in results)],
        ["observations", *(f"{result.n_observations:,}" for result in results)],
    ]
    notes = build_paragraphs(
        "The effect is the TE less what chance alone gives, so it can be negative."
    )
    if any(result.undersampled for result in results):
        notes += build_paragraphs(
            "There are under five observations for each combination of symbols, so the effect is "
            "rough. Fewer bins or shorter histories would help."
        )
    return [_build_direction_table("direction", directions, rows), *notes]


def _build_power_blocks(directions: Sequence[DirectionResult]) -> list[Html]:
    effects = [direction.min_detectable_effect for direction in directions]
    if max(effects) <= GRADES["weak"]:
        summary = "Yes: a weak link in either direction would probably show."
    else:
        summary = "Not for every weak link. More data, fewer gaps or fewer lags would help."
        if any(map(_is_link, directions)):
            summary += " A link that was found stands all the same."
    row = ["smallest effect that would show", *map(format_graded_effect, effects)]
    return [
        *build_paragraphs(summary),
        _build_direction_table("direction", directions, [row]),
        *build_paragraphs(SENSITIVITY_NOTE),
    ]


def _build_direction_table(
    first_header: str, directions: Sequence[DirectionResult], rows: Sequence[list[str]]
) -> Html:
    headers = [build_name_cell(direction.source, direction.target) for direction in directions]
    return build_table([first_header, *headers], rows)
