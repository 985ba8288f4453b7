"""Infer the network of several columns, and format it as the sections of a report."""

from collections import defaultdict
from collections.abc import Iterable

from ..io import Step
from ..network import Link, NamePair, Network
from ..plotting import isolate_right_to_left
from . import figures
from .components import (
    CAUSALITY_CAVEAT,
    Analysis,
    Section,
    build_finding,
    build_list,
    build_name_cell,
    build_paragraphs,
    format_count,
    format_pvalue,
    join_items,
)
from .effects import (
    SCALE_NOTE,
    SENSITIVITY_NOTE,
    describe_sign,
    format_effect,
    format_graded_effect,
    get_grade,
)
from .markup import Html, build_table, format_number
from .sensitivity import compute_min_detectable_effect
from .settings import ALPHA
from .study import ProgressCallback, Study

_MAX_UNLINKED_ROWS = 12
_FALSE_DISCOVERY_NOTE = (
    f"On average, chance accounts for at most about {ALPHA:.0%} of the links in such a list. The "
    f"{ALPHA:.0%} covers nothing else. A driver that was not recorded, noise in a measurement, or "
    "influence that is faster than one step can each make one series predict another that it does "
    "not act on, and such links can be most of the list."
)


def analyse_network(study: Study, report_progress: ProgressCallback) -> Analysis:
    n_series = len(study.columns)
    report_progress(f"Testing {n_series * (n_series - 1):,} ordered pairs")
    network = study.infer_network()
    # The Benjamini-Hochberg procedure selects a sole link at this level, and further ones above it.
    pair_alpha = ALPHA / len(network.pairs)
    min_effects = [compute_min_detectable_effect(pair.test, pair_alpha) for pair in network.pairs]
    sensitivity = _describe_sensitivity(min_effects)
    findings, conclusion = _build_conclusion(network, study, sensitivity)
    power = build_paragraphs(
        sensitivity,
        SENSITIVITY_NOTE,
        "The effect is what a source adds to all the other series. So two series that are nearly "
        "copies of each other can hide each other's links, however long the recording.",
    )
    step = study.recording.step
    chart = figures.build_network_chart(network, step)
    return Analysis(
        f"Who predicts whom among {n_series} series?",
        findings,
        {"network": network.to_dict(), "min_detectable_effect": max(min_effects)},
        Section("Conclusion", conclusion),
        Section("The evidence", _build_evidence_blocks(network, step), chart),
        Section("Is the recording long enough?", power),
    )


def _build_conclusion(
    network: Network, study: Study, sensitivity: str
) -> tuple[list[str], list[Html]]:
    """Return the conclusion as lines of text, and as blocks of the page."""
    links, step = network.links, study.recording.step
    headline = _format_headline(network)
    details = _describe_tests(network, study)
    if links:
        link_sentences = [_describe_link(link, step, study.settings.lags) for link in links]
        findings = [headline, *link_sentences]
        blocks = [
            build_finding(headline, f"{details} {_FALSE_DISCOVERY_NOTE}", has_link=True),
            build_list(map(_append_effect, link_sentences, links)),
        ]
    else:
        findings = [headline, sensitivity]
        blocks = [build_finding(headline, f"{details} {sensitivity}", has_link=False)]

    for heading, name_pairs in (
        (
            "Significant, but the direction cannot be told, and may be both ways:",
            network.ambiguous_pairs,
        ),
        (
            f"Related within one step ({step}), directly or through other series. Which one "
            "leads, only a finer recording can tell:",
            network.same_step_pairs,
        ),
    ):
        if items := _group_name_pairs(name_pairs):
            findings.append(f"{heading} {'; '.join(items)}.")
            blocks += [*build_paragraphs(heading), build_list(items)]
    if study.excluded:
        names = join_items(map(isolate_right_to_left, study.excluded))
        findings.append(f"Left out, as not testable: {names}.")
        blocks += build_paragraphs(findings[-1])
    return findings, blocks + build_paragraphs(SCALE_NOTE, CAUSALITY_CAVEAT)


def _format_headline(network: Network) -> str:
    counts = [format_count(len(network.links), "link") if network.links else "no link"]
    if network.ambiguous_pairs:
        counts.append(format_count(len(network.ambiguous_pairs), "ambiguous pair"))
    if network.same_step_pairs:
        counts.append(format_count(len(network.same_step_pairs), "same-step pair"))
    return f"These data show {join_items(counts)} among the {len(network.names)} series."


def _describe_tests(network: Network, study: Study) -> str:
    sentence = (
        f"Each of the {len(network.pairs):,} ordered pairs was tested given the past of its target "
        "and of all the other series"
    )
    if not study.given:
        return f"{sentence}."
    names = join_items(isolate_right_to_left(column.name) for column in study.given)
    return f"{sentence}, and given {names}."


def _describe_sensitivity(min_effects: list[float]) -> str:
    lowest, highest = map(format_graded_effect, (min(min_effects), max(min_effects)))
    size = lowest if lowest == highest else f"{lowest} to {highest}, depending on the pair"
    return f"The smallest effect that this recording would show as a sole link is {size}."


def _describe_link(link: Link, step: Step, lags: range) -> str:
    source, target = map(isolate_right_to_left, (link.source, link.target))
    sentence = f"{source} predicts {target}, {link.lag * step} ahead"
    if len(lags) > 1 and link.lag == lags[-1]:
        return f"{sentence}, at the edge of the scan: raise max_lag."
    return f"{sentence}."


def _append_effect(sentence: str, link: Link) -> str:
    source, target = map(isolate_right_to_left, (link.source, link.target))
    effect_size, interval = format_effect(link.test)
    return (
        f"{sentence} The effect is {get_grade(link.effective)}: {effect_size} nats "
        f"(95% interval {interval}). {describe_sign(source, target, link.test)}"
    )


def _group_name_pairs(name_pairs: Iterable[NamePair]) -> list[str]:
    """Return one item per first name, such as "a with b and c"."""
    partners = defaultdict(list)
    for name_pair in name_pairs:
        first, second = map(isolate_right_to_left, name_pair)
        partners[first].append(second)
    return [f"{name} with {join_items(others)}" for name, others in partners.items()]


def _build_evidence_blocks(network: Network, step: Step) -> list[Html]:
    links = network.links
    linked = {(link.source, link.target) for link in links}
    unlinked = [pair for pair in network.pairs if (pair.source, pair.target) not in linked]
    unlinked.sort(key=lambda pair: pair.pvalue)
    blocks = []
    if links:
        blocks.append(_build_pair_table("link", links, step))
    blocks += build_paragraphs(
        "The effect is the transfer entropy in nats, less what chance alone gives. q is the "
        "lowest false discovery rate at which the pair would be significant."
    )
    if len(unlinked) > _MAX_UNLINKED_ROWS:
        blocks += build_paragraphs(
            f"Of the {len(unlinked):,} unlinked pairs, these {_MAX_UNLINKED_ROWS} came closest."
        )
    if unlinked:
        blocks.append(_build_pair_table("no link shown", unlinked[:_MAX_UNLINKED_ROWS], step))
    return blocks


def _build_pair_table(first_header: str, pairs: Iterable[Link], step: Step) -> Html:
    rows = (
        [
            build_name_cell(pair.source, pair.target),
            str(pair.lag * step).replace(" ", "\N{NO-BREAK SPACE}", 1),
            format_number(round(pair.effective, 4), 2),
            format_pvalue(pair.qvalue),
        ]
        for pair in pairs
    )
    return build_table([first_header, "lag", "effect", "q"], rows)
