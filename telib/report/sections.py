"""Assemble a report: the analysis, then the sections on the data and the method."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from .. import __version__
from . import figures
from .components import (
    Analysis,
    Section,
    build_list,
    build_name_cell,
    build_paragraphs,
    format_count,
)
from .markup import build_table
from .network_report import analyse_network
from .pair_report import analyse_pair
from .settings import Settings
from .study import Column, ProgressCallback, Study

_MAX_SKIPPED_ENTRIES = 8


class Report(NamedTuple):
    file_name: str
    study: Study
    analysis: Analysis
    data: Section
    method: Section

    @property
    def sections(self) -> list[Section]:
        analysis = self.analysis
        return [analysis.conclusion, analysis.evidence, analysis.power, self.data, self.method]


def build_report(
    path: str | Path, settings: Settings, report_progress: ProgressCallback = lambda _: None
) -> Report:
    file_name = Path(path).name
    report_progress(f"Reading {file_name}")
    study = Study.read(path, settings)
    if settings.columns:
        analysis = analyse_network(study, report_progress)
    else:
        analysis = analyse_pair(study, report_progress)
    data = _build_data_section(study, file_name)
    return Report(file_name, study, analysis, data, _build_method_section(study))


def _build_data_section(study: Study, file_name: str) -> Section:
    recording = study.recording
    trials = f" in {format_count(len(recording.trials), 'trial')}" if recording.trials else ""
    blocks = build_paragraphs(
        f"{file_name} has {format_count(recording.n_rows, 'row')} of data{trials}. "
        f"{recording.clock}"
    )
    if recording.closed_when:
        blocks += build_paragraphs(
            "Those count as time that passes, and not as missing values. To close them up "
            "instead, set time to none."
        )
    rows = []
    for column in *study.columns, *study.given:
        is_missing = recording.series[column.name].isna().to_numpy()
        n_observed = np.count_nonzero(~is_missing)
        n_missing = np.count_nonzero(is_missing & ~recording.closed)
        column_type = _describe_column_type(column, study.settings)
        rows.append(
            [build_name_cell(column.name), f"{n_observed:,}", f"{n_missing:,}", column_type]
        )
    blocks.append(build_table(["column", "values", "missing", "taken as"], rows))
    if study.excluded:
        blocks += build_paragraphs("These columns cannot be tested, and were left out:")
        blocks.append(build_list(study.excluded.values()))
    skipped = [f"{lines}, starting “{lines.text}”" for lines in recording.skipped]
    if len(skipped) > _MAX_SKIPPED_ENTRIES:
        skipped[_MAX_SKIPPED_ENTRIES:] = [f"and {len(skipped) - _MAX_SKIPPED_ENTRIES:,} more"]
    if skipped:
        blocks += build_paragraphs("These lines of the file were not read as data:")
        blocks.append(build_list(skipped))
    return Section("The data", blocks, figures.build_series_chart(recording))


def _describe_column_type(column: Column, settings: Settings) -> str:
    match column.symboliser:
        case "quantile":
            return f"{settings.bin_count} bins of equal share"
        case "uniform":
            return f"{settings.bin_count} bins of equal width"
        case "ordinal":
            tie_fraction = np.mean(column.values[:, 1:] == column.values[:, :-1])
            return (
                f"patterns of order {settings.order}; "
                f"ties ({tie_fraction:.0%} of steps) count as rises"
            )
    if column.series.is_continuous:
        return "measured values"
    n_labels = len(np.unique(column.values[~np.isnan(column.values)]))
    return f"{n_labels:,} labels"


def _build_method_section(study: Study) -> Section:
    settings = study.settings
    step = study.recording.step
    min_delay, max_delay = settings.min_lag * step, settings.max_lag * step
    lags = (
        f"lags from {min_delay} to {max_delay}"
        if len(settings.lags) > 1
        else f"a lag of {max_delay}"
    )
    overrides = (
        f"{name} = {', '.join(value) if isinstance(value, list | tuple) else value}"
        for name, value in settings.get_overrides().items()
    )
    blocks = build_paragraphs(
        "Transfer entropy (TE) is what an earlier value of one series tells about the next value "
        "of another, beyond what was known without it. It is 0 if the source adds nothing, and it "
        f"also sees links that are not linear. It was measured at {lags}.",
        "The target is first regressed on its own past, on trends and seasons, and on any given "
        "series. Score statistics then compare its residuals with the source: at the best lag, "
        "over all lags together, through a curve, and in their variance. A target of labels also "
        "gets a contingency table. Surrogates permute the target among similar observations, and "
        "p is how often a surrogate's best statistic does as well as the data's.",
        f"Made by telib {__version__}, with {'; '.join(overrides)}; and otherwise its defaults.",
    )
    return Section("The method", blocks)
