import numpy as np
import pandas as pd
import pytest


def build_lines(name, timestamps):
    """The column rain holds each row's index in time order."""
    return [
        f"{name},rain,flow",
        *(f"{timestamp},{k},{k % 2}" for k, timestamp in enumerate(timestamps)),
    ]


def build_csv(name, timestamps):
    return "\n".join(build_lines(name, timestamps))


def format_dates(start, freq, date_format):
    return pd.date_range(start, periods=40, freq=freq).strftime(date_format)


HOURS = pd.date_range("2019-12-31", periods=40, freq="h")
QUARTERS = pd.period_range("1998Q3", periods=40, freq="Q")
TIME_FORMATS = [
    ("when", format_dates("2019-12-20", "D", "%Y-%m-%d"), "1 day"),
    ("when", format_dates("2019-12-20", "D", "%d/%m/%Y"), "1 day"),
    ("when", format_dates("2019-12-20", "D", "%m/%d/%y"), "1 day"),
    ("when", format_dates("1968-12-20", "D", "%d.%m.%y"), "1 day"),
    ("when", format_dates("1999-12-20", "D", "%y-%m-%d"), "1 day"),
    ("when", format_dates("2019-12-20", "D", '"%A, %B %d, %Y"'), "1 day"),
    ("when", format_dates("2019-12-20", "W", "%d-%b-%y"), "1 week"),
    ("when", format_dates("2019-12-20", "W", "%G-W%V"), "1 week"),
    ("when", format_dates("2019-12-20", "D", "%Y%m%d"), "1 day"),
    ("when", format_dates("2019-12-20", "D", "%y%m%d"), "1 day"),
    ("when", format_dates("2019-12-20", "D", "%d%m%y"), "1 day"),
    ("when", format_dates("2019-12-20", "D", "%Y%j"), "1 day"),
    ("when", format_dates("2019-12-31", "h", "%Y%m%d%H"), "1 hour"),
    ("when", format_dates("2019-12-31 22:00", "10min", "%Y%m%d%H%M"), "10 minutes"),
    ("when", format_dates("2019-12-31", "h", "%Y%m%d:%H%M"), "1 hour"),
    ("when", format_dates("2019-12-31", "h", "%m/%d/%Y %I:%M %p"), "1 hour"),
    ("when", format_dates("2019-12-31", "250ms", "%Y-%m-%dT%H:%M:%S.%fZ"), "0.25 seconds"),
    ("when", pd.date_range("2021-10-30", periods=40, freq="h", tz="Europe/Berlin"), "1 hour"),
    ("when", format_dates("2019-12-31 20:00", "15min", "%H:%M"), "15 minutes"),
    ("when", format_dates("2019-12-31", "ME", "%Y-%m-%d"), "1 month"),
    ("when", format_dates("2019-12-01", "MS", "%Y%m"), "1 month"),
    ("when", format_dates("2019-12-01", "MS", "%YM%m"), "1 month"),
    ("when", format_dates("2019-12-01", "MS", "%b %Y"), "1 month"),
    ("when", format_dates("1950-01-01", "YS", "%d.%m.%Y"), "1 year"),
    ("when", QUARTERS, "1 quarter"),
    ("when", QUARTERS.strftime("Q%q %Y"), "1 quarter"),
    ("when", 1_600_000_000 + 3600 * np.arange(40), "1 hour"),
    ("when", 1_600_000_000_000 + 60_000 * np.arange(40), "1 minute"),
    ("when", format_dates("2019-12-20", "D", "%Y-%j"), "1 day"),
    ("when", format_dates("2019-12-20", "D", "%a %Y-%m-%d"), "1 day"),
    ("when", pd.timedelta_range(0, periods=40, freq="4h"), "4 hours"),
    ("when", [f"{4 * k}:00:00" for k in range(40)], "4 hours"),
    ("date", 44256 + np.arange(40), "1 day"),
    ("DateTime", (44256 + np.arange(40) / 24).round(5), "1 hour"),
    ("date,time", [f"{44256 + k // 24},{k % 24}:00" for k in range(40)], "1 hour"),
    ("time", (44256 + np.arange(40) / 96).round(5), "15 minutes"),
    ("time", 44256 + np.arange(40), "1 step"),
    ("year,quarter", QUARTERS.strftime("%Y,%q"), "1 quarter"),
    ("Year,Period", QUARTERS.strftime("%Y,Q0%q"), "1 quarter"),
    ("year,week", format_dates("2020-09-07", "W-MON", "%G,%V"), "1 week"),
    ("year,month,day", format_dates("2020-02-10", "D", "%Y,%m,%d"), "1 day"),
    ("year,month", format_dates("2019-12-01", "MS", "%Y,%B"), "1 month"),
    ("YY,MM,DD,hh,mm", format_dates("1999-12-31", "90min", "%y,%m,%d,%H,%M"), "90 minutes"),
    ("Year,DoY,Hour", [f"{t:%Y,%j},{t.hour + 0.5}" for t in HOURS], "1 hour"),
    ("date,time", [f"{t:%F},{t.hour + 1}:00" for t in HOURS], "1 hour"),
    ("date,time", [f"{t:%F},{t.hour}30" for t in HOURS], "1 hour"),
    ("index,year", [f"{k},{1950 + k}" for k in range(40)], "1 year"),
    ("year", [f"{1950 + k / 12:.3f}" for k in range(40)], "1 month"),
    ("time_ms", 20 * np.arange(40), "0.02 seconds"),
    ("t", np.arange(40) / 2, "0.5 units of “t”"),
]


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(
    ("name", "timestamps", "step"), TIME_FORMATS, ids=[str(c[1][0]) for c in TIME_FORMATS]
)
def test_time_column_determines_order_step_and_gaps(
    read_recording, name, timestamps, step, direction
):
    header, *rows = build_lines(name, timestamps)
    del rows[20:22]
    content = "\n".join([header, *rows[::direction]])
    result = read_recording(content)
    kept = np.r_[:20, 22:40]
    np.testing.assert_array_equal(result.series["rain"], np.r_[:20, np.nan, np.nan, 22:40])
    assert (str(result.step), result.n_rows, result.closed.sum()) == (step, 38, 0)
    assert result.times.is_monotonic_increasing and len(result.times) == 40
    np.testing.assert_array_equal(read_recording(content, time="none").series["rain"], kept)
    np.testing.assert_array_equal(
        read_recording(content, time="rows").series["rain"], kept[::direction]
    )


def test_spreadsheet_serials_become_dates(read_recording):
    recording = read_recording(build_csv("date", [44256, 44257, 44258, 44259, 44260, 44263]))
    assert (recording.times[0], recording.closed_when) == (pd.Timestamp("2021-03-01"), "weekends")


@pytest.mark.parametrize("name", ["T", "T (°C)", "T_min", "index"])
@pytest.mark.parametrize("n_rows", [20, 2000])
def test_quantity_with_a_name_for_time_is_ignored(read_recording, name, n_rows):
    values = np.random.default_rng(0).normal(15, 3, n_rows).round(1)
    assert read_recording(build_csv(name, values)).series["rain"].tolist() == list(range(n_rows))


def test_shuffled_column_t_is_time(read_recording):
    times = np.random.default_rng(0).permutation(30)
    assert read_recording(build_csv("t", times)).series["rain"].tolist() == list(times.argsort())


@pytest.mark.parametrize("name", ["t", "Time"])
def test_restarting_time_advises_trial_only(read_recording, name):
    with pytest.raises(ValueError, match=r"line 5.*set trial") as raised:
        read_recording(build_csv(name, [0, 50, 100] * 3))
    assert [option.name for option in raised.value.options] == ["trial"]


def test_two_digit_years_cross_the_century(read_recording):
    years = read_recording(
        build_csv("date", format_dates("1965-01-01", "YS", "%d.%m.%y"))
    ).times.year
    assert years.tolist() == list(range(1965, 2005))


def test_ambiguous_day_and_month_require_date_order(read_recording):
    content = build_csv("date", format_dates("2020-01-01", "D", "%m/%d/%Y")[:8])
    with pytest.raises(ValueError, match="set date_order"):
        read_recording(content)
    steps = [str(read_recording(content, date_order=order).step) for order in ("mdy", "dmy")]
    assert steps == ["1 day", "1 month"]


def test_constant_date_needs_no_date_order(read_recording):
    timestamps = format_dates("2020-02-01", "100ms", "%d/%m/%Y %H:%M:%S.%f")
    assert str(read_recording(build_csv("date", timestamps)).step) == "0.1 seconds"


def test_utc_offsets_are_converted_to_the_largest(read_recording):
    days = pd.date_range("2021-10-29", periods=6, tz="Europe/Berlin")
    assert read_recording(build_csv("date", days)).times[0] == pd.Timestamp("2021-10-29")


def test_date_column_with_leading_empty_cells_raises(read_recording):
    with pytest.raises(ValueError, match=r"line 2, column 'when'.*is not a time"):
        read_recording(build_csv("when", [""] * 300 + list(format_dates("2020", "D", "%F"))[::-1]))


def test_iso_week_starts_on_monday(read_recording):
    mondays = pd.date_range("2014-12-01", periods=400, freq="W-MON")
    assert (
        read_recording(build_csv("year,week", mondays.strftime("%G,%V"))).times.tolist()
        == mondays.tolist()
    )


def test_time_accepts_column_positions(read_recording):
    content = "\n".join(build_lines("", HOURS.strftime("%Y,%m,%d,%H"))[:0:-1])
    with pytest.raises(ValueError, match="may be time"):
        read_recording(content, [5])
    assert read_recording(content, [5], time="1,2,3,4").times.tolist() == HOURS.tolist()


@pytest.mark.parametrize(
    "timestamps", [[9, 8, 7, 6, 5, 4], [1, 2, 3, 4, 7, 8], [90, 71, 33, 32, 9, 1]]
)
def test_time_like_column_raises_until_time_is_set(read_recording, timestamps):
    content = build_csv("index,lap", [f"{k},{timestamp}" for k, timestamp in enumerate(timestamps)])
    with pytest.raises(ValueError, match=r"line 2, column 'lap'.*may be time"):
        read_recording(content)
    assert read_recording(content, time="rows").series["rain"].tolist() == list(range(6))


def test_time_none_raises_for_unnamed_decreasing_column(read_recording):
    with pytest.raises(ValueError, match="may be time"):
        read_recording(build_csv("lap", range(9, 0, -1)), time="none")


def test_selected_time_column_determines_row_order(read_recording):
    assert (
        read_recording(build_csv("year", range(2009, 2000, -1)), [1, 2]).series["year"].iloc[0]
        == 2001
    )


@pytest.mark.parametrize(
    ("name", "timestamps", "cause"),
    [
        ("date", [f"2021-10-31 0{h}:00" for h in (0, 1, 2, 2, 3)], "line 5.*clocks changed"),
        ("date", [f"2021-02-{d}" for d in (26, 27, 28, 29)], "line 5.*is not a time"),
        ("date", [f"{d}.02.2021" for d in (26, 27, 28, 29)], "line 5.*is not a time"),
        ("year,month,day", [f"2021,2,{d}" for d in (26, 27, 28, 29)], "line 5.*is not a time"),
        ("time", [930, 940, 950, 1000, 1010], "line 5.*without separators"),
        ("day", [363, 364, 365, 1, 2], "line 5.*restarts the count"),
        ("date", [27022021, 28022021, 1032021, 2032021], "line 2.*out of order"),
        ("when", ["03-02", "03-01", "02-28", "02-27"], "line 2.*may be time"),
        ("when", ["May", "April", "March"], "line 2.*may be time"),
        ("when", [f"{d}. März 2021" for d in (4, 3, 2, 1)], "line 2.*may be time"),
    ],
)
def test_invalid_or_ambiguous_time_raises(read_recording, name, timestamps, cause):
    with pytest.raises(ValueError, match=cause):
        read_recording(build_csv(name, timestamps))


def test_total_gap_length_above_limit_raises(read_recording):
    times = np.arange(20_000) // 10 * 100_000 + np.arange(20_000) % 10
    with pytest.raises(ValueError, match="too many"):
        read_recording(build_csv("t", times))


DAYS = pd.date_range("2018-01-01", "2020-12-31")
HOURLY = pd.date_range("2018-01-01", periods=24 * 30, freq="h")
MONTHS = pd.date_range("2010-01-01", periods=60, freq="MS")


@pytest.mark.parametrize(
    ("times", "is_open", "closed_when"),
    [
        (DAYS, DAYS.day_of_week < 5, "weekends"),
        (DAYS, DAYS.month.isin([6, 7, 8]), "some months"),
        (MONTHS, MONTHS.month.isin([4, 5, 6, 7, 8, 9]), "some months"),
        (HOURLY, (HOURLY.day_of_week < 5) & (HOURLY.hour < 8), "weekends and some times of day"),
    ],
)
def test_calendar_gaps_are_distinguished_from_missing_rows(
    read_recording, times, is_open, closed_when
):
    kept = times[is_open]
    result = read_recording(build_csv("date", kept.delete(9)))
    assert result.closed_when == closed_when
    assert result.times[~result.closed].tolist() == kept.tolist()
    assert result.series["rain"][~result.closed].isna().sum() == 1


STACKED = "who,t,rain,flow\nb,2,7,0\nb,1,6,1\na,5,1,0\na,6,2,1\na,8,4,1\n"


def test_unequal_trials_have_separate_time_grids(read_recording):
    result = read_recording(STACKED, trial="who")
    assert (result.trials, result.times.tolist()) == (("b", "a"), [1, 2, 5, 6, 7, 8])
    expected = [[6, 7, np.nan, np.nan], [1, 2, np.nan, 4]]
    np.testing.assert_array_equal(result.by_trial("rain"), expected)
    assert result.series.loc["b", "rain"].tolist() == [6, 7]
    by_row = read_recording(STACKED, trial="who", time="none").by_trial("rain")
    np.testing.assert_array_equal(by_row, [[6, 7, np.nan], [1, 2, 4]])


def test_interleaved_trials_are_grouped_with_a_time_column(read_recording):
    content = build_csv("date,site", [f"2020-01-0{1 + k // 2},{'xy'[k % 2]}" for k in range(6)])
    with pytest.raises(ValueError, match=r"line 3.*repeats a time.*set trial"):
        read_recording(content)
    assert read_recording(content, trial="site").by_trial("rain").tolist() == [[0, 2, 4], [1, 3, 5]]


def test_interleaved_trials_without_time_column_raise(read_recording):
    content = build_csv("who,run", ["a,1", "a,1", "a,2", "a,2", "b,1", "b,1"])
    with pytest.raises(ValueError, match="line 6 returns to trial '1'"):
        read_recording(content, trial="run")
    assert read_recording(content, trial="who,run").trials == ("a, 1", "a, 2", "b, 1")


def test_by_trial_converts_labels_to_codes(read_recording):
    result = read_recording("rain,flow\nwet,1\nNA,2\ndry,1\nwet,2\n").by_trial("rain")
    np.testing.assert_array_equal(result, [[0, np.nan, 1, 0]])
