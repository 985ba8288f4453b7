import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from telib import io

DAYS = pd.date_range("2020-01-28", periods=6)
RAIN, FLOW = [0, 1.5, 0.25, 12, 0, 3], [1200.5, 980, 1001.25, 15, -2, 7]
CLEAN = "date,rain,flow\n" + "".join(f"{d:%Y-%m-%d},{r},{f}\n" for d, r, f in zip(DAYS, RAIN, FLOW))
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
UNDATED = "".join(line.partition(",")[2] for line in CLEAN.splitlines(keepends=True))


def build_csv(timestamps, name="date"):
    return f"{name},rain,flow\n" + "".join(
        f"{s},{r},{f}\n" for s, r, f in zip(timestamps, RAIN, FLOW)
    )


@pytest.fixture
def read_values(read_recording):
    return lambda *args, **options: read_recording(*args, **options).series.to_numpy().T


CSV_VARIANTS = {
    "clean": CLEAN,
    "no dates": UNDATED,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": CLEAN.replace(",", "   ").replace("\n", " \n "),
    "spaces and decimal commas": UNDATED.replace(",", " ").replace(".", ","),
    "quoted decimal commas": "".join(
        ",".join(f'"{cell}"' for cell in line.split(",")).replace(".", ",") + "\n"
        for line in CLEAN.splitlines()
    ),
    "thousands": CLEAN.replace("1200.5", '"1,200.5"').replace("1001.25", '"1,001.25"'),
    "spaces after the commas": CLEAN.replace(",", ", "),
    "a currency": HEADER + "".join(row.replace(",", ",¥", 1) for row in ROWS),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title and comments": "Rain, flow and more\n\n# rain,flow\n" + CLEAN + "# the end\n",
    "commented header": "# " + CLEAN,
    "units": HEADER + ",mm,m³/s\n" + "".join(ROWS),
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "blank lines without dates": UNDATED.replace("\n", "\n\n") + ",\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "an empty column and no dates": UNDATED.replace("\n", ",\n"),
    "letter case": CLEAN.replace("rain", " Rain ").replace("flow", "FLOW"),
    "descending": HEADER + "".join(ROWS[::-1]),
    "row numbers from R": HEADER + "".join(f"{k + 1},{row}" for k, row in enumerate(ROWS)),
    "day first": build_csv(DAYS.strftime("%d.%m.%Y")),
    "month first": build_csv(DAYS.strftime("%m/%d/%y")),
    "month names": build_csv(DAYS.strftime("%d %b %Y")),
    "compact dates": build_csv(DAYS.strftime("%Y%m%d")),
    "first of the month": build_csv([f"01/{k % 12 + 1:02}/{2020 + k // 12}" for k in range(9, 15)]),
    "month ends": build_csv(pd.date_range("2020", periods=6, freq="ME").date),
    "year and month": build_csv(
        [f"{2020 + k // 12},{k % 12 + 1}" for k in range(9, 15)], "year,month"
    ),
    "summer time": build_csv(pd.date_range("2020-03-27", periods=6, tz="Europe/Berlin")),
    "date and clock": build_csv(
        [f"2020-01-0{1 + h // 24},{h % 24}:00" for h in range(21, 27)], "d,c"
    ),
    "footer": CLEAN + "\nSource: a gauge, 2020\nrain: mm\n",
    "totals": CLEAN + "Total,16.75,3201\nMean,2.8,533\n",
    "units that are dashes": HEADER + "-,-,-\n" + "".join(ROWS),
    "formats under the header": (HEADER + "10d,8n,8n\n" + "".join(ROWS)).replace(",", "\t"),
    "a small table above": "lat,lon,zone\n50.5,9.7,1\n\n" + CLEAN,
    "words above that fill the width": "place,variant,owner\nFulda,gauge,state\n" + CLEAN,
    "wider metadata": "a,b,c,d,e,f,g,h\n" + CLEAN.replace("\n", ",,,,,\n"),
    "prose above a commented header": "A gauge\nrain in mm\n\n# " + CLEAN,
    "the header again": HEADER + "".join(ROWS[:3]) + HEADER + "".join(ROWS[3:]),
    "a row commented out": HEADER + "#2020-01-27,5,5\n" + "".join(ROWS),
    "row names from R": HEADER + "".join(f'"{k + 77}",{row}' for k, row in enumerate(ROWS)),
    "dates as row names from R": CLEAN.removeprefix("date,").replace(",", "\t"),
    "a site name that starts like a month": "site,"
    + HEADER
    + "".join(f"Mayen 3,{row}" for row in ROWS),
    "a note of two lines": CLEAN.replace("\n", ",note\n").replace("980,note", '980,"thin\nice"'),
    "Stata dates": build_csv(pd.date_range("2021-02-26", periods=6).strftime("%d%b%Y")),
    "inch marks": CLEAN.replace("\n", ',5" gauge\n'),
    "spaces in the timestamps": build_csv(DAYS.strftime("%Y-%m-%d 06:00")).replace(",", " "),
    "rounded decimal years": build_csv([f"{1950 + k / 12:.2f}" for k in range(6)], "year"),
}


@pytest.mark.parametrize("variant", CSV_VARIANTS)
def test_csv_variants_parse_to_the_same_values(read_values, variant):
    np.testing.assert_array_equal(read_values(CSV_VARIANTS[variant]), [RAIN, FLOW])


@pytest.mark.parametrize("missing_text", ["", "NA", "nan", "#N/A", "#DIV/0!", "#WERT!", "###", "-"])
def test_missing_text_becomes_nan(read_values, missing_text):
    result = read_values(UNDATED.replace("0.25", missing_text))
    np.testing.assert_array_equal(result, [[0, 1.5, np.nan, 12, 0, 3], FLOW])


@pytest.mark.parametrize("text", [CLEAN, build_csv(np.arange(6) / 2, "Time (s)")])
def test_absent_time_step_becomes_nan(read_values, text):
    lines = text.splitlines()
    del lines[3]
    np.testing.assert_array_equal(read_values("\n".join(lines))[0], [0, 1.5, np.nan, 12, 0, 3])
    assert read_values("\n".join(lines), time="none").shape == (2, 5)


def test_headerless_columns_are_selected_by_position(read_values):
    text = "% a comment\n" + "".join(f"{r} 7 {f}\n" for r, f in zip(RAIN, FLOW))
    np.testing.assert_array_equal(read_values(text, ["3", "1"]), [FLOW, RAIN])
    with pytest.raises(ValueError, match="give numbers 1 to 3"):
        read_values(text)


def test_space_in_timestamp_does_not_override_tab_separator(read_values):
    text = "time\train\tflow\n2021-03-01 09:00\twet\t1\n2021-03-01 10:00\tdry\t2\n"
    assert read_values(text, [2, 3]).tolist() == [["wet", "dry"], [1, 2]]


def test_text_column_becomes_lowercase_labels(read_values):
    assert read_values("rain,flow\nWet\0,1\ndry,2\nwet,3\n")[0].tolist() == ["wet", "dry", "wet"]


AMBIGUOUS_DATES = build_csv([f"0{day}/0{month}/2020" for day in (1, 2) for month in (1, 2, 3)])


@pytest.mark.parametrize(
    ("text", "cause", "remedy"),
    [
        (CLEAN.replace("0.25", "-999"), "line 4.*set missing=.-999.", {"missing": ["-999"]}),
        (CLEAN.replace("0.25", "trace"), "line 4, column 'rain': 'trace'", {"missing": ["trace"]}),
        ("rain;flow\n1,234;1\n5;2\n", "line 2.*set decimal", {"decimal": ","}),
        ("rain;flow\n1.234;1\n987;2\n", "line 2.*set decimal", {"decimal": ","}),
        (AMBIGUOUS_DATES, "set date_order", {"date_order": "mdy"}),
        (CLEAN + ROWS[0], "line 8.*repeats a time", {"time": "none"}),
        (build_csv([0, 1, 2, 3.5, 4.5, 5.5], "t"), "line 5.*not evenly spaced", {"time": "none"}),
        (
            CLEAN.replace("2020-02-02", "2202-02-02"),
            "line 7.*gap over the limit of 120 steps",
            {"time": "none"},
        ),
        (
            CLEAN.replace("date", "Höhe").encode("cp1252"),
            "set its encoding",
            {"encoding": "cp1252"},
        ),
    ],
)
def test_ambiguous_file_raises_until_option_is_set(read_values, text, cause, remedy):
    with pytest.raises(ValueError, match=cause):
        read_values(text)
    assert len(read_values(text, **remedy)) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("rain", "snow"), "no column 'rain': the file has 'date', 'snow', 'flow'"),
        (CLEAN.replace("date", "rain"), "more than one column is called 'rain'"),
        (CLEAN.replace("1.5", "1,5"), "line 3 does not have the table's 3 cells"),
        (UNDATED.replace(",", " ").replace("0.25", ""), "line 4 does not have"),
        (CLEAN.replace("0.25,", ""), "line 4 does not have the table's 3 cells, but 2"),
        (CLEAN.replace("flow", "flow,wind"), "line 2 does not have the table's 4 cells, but 3"),
        (CLEAN + "date,flow,rain\n2020-02-03,1,2\n", "line 8 is a second header"),
        ("rain,flow\nwet,up\ndry,up\nflow,rain\nup,dry\n", "line 4 is a second header"),
        (CLEAN.replace("\n", ",A\n").replace("flow,A", "flow"), "has no header"),
        (UNDATED.replace("0.25,1001.25", ","), "line 4 is empty"),
        (CLEAN.replace("980", '"980').replace("-2\n", '-2"\n'), "line 3 opens a quote"),
        (CLEAN.replace("980", '"980'), "line 3 opens a quote"),
        (UNDATED.replace("12,15", "gauge moved\n12,15"), "line 5 does not have"),
        (UNDATED.replace("0.25", "#Fault"), "line 4, column 'rain': '#Fault'"),
        (CLEAN.replace(",0,", ",M,").replace("1200.5", "M"), "line 2, column 'rain': 'M'"),
        (UNDATED.replace("1.5,980", "ERR,ERR"), "line 3, column 'rain': 'ERR'"),
        ("rain,flow\n–1.5,1\n–2,0\n", "line 2.*is not a number"),
        ("rain,flow\n'1.5,1\n'2,0\n", "line 2.*is not a number"),
        ("rain,flow\n\u200e1.5,1\n\u200e2,0\n", "line 2.*is not a number"),
        (HEADER, "at least 2 data rows, not 0"),
        ("", "fewer than two columns"),
    ],
)
def test_malformed_file_raises_with_cause(read_values, text, cause):
    with pytest.raises(ValueError, match=cause):
        read_values(text)


def test_missing_or_oversized_file_raises(tmp_path, read_values, monkeypatch):
    with pytest.raises(FileNotFoundError, match=r"absent\.csv"):
        io.read_series(tmp_path / "absent.csv", ["rain"])
    monkeypatch.setattr(io._table, "MAX_BYTES", 10)
    with pytest.raises(ValueError, match="over the limit"):
        read_values(CLEAN)


def test_skipped_lines_are_listed_with_their_reasons(read_recording):
    text = (
        "A title\n\n" + HEADER + ",mm,m³/s\n" + ROWS[0] + "# ice\n\n" + "".join(ROWS[1:]) + "End\n"
    )
    assert [str(skipped) for skipped in read_recording(text).skipped] == [
        "lines 1–2: above the table",
        "line 4: under the header",
        "line 6: a comment",
        "line 7: blank",
        "line 13: below the table",
    ]


@pytest.mark.parametrize("seed", range(20))
def test_every_line_is_parsed_or_listed_as_skipped(read_recording, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=30).round(2)
    separator = rng.choice(list(",;\t| "))
    lines = [f"{k}{separator}{value}{separator}{k % 3}" for k, value in enumerate(x)]
    lines = [separator.join(["t", "rain", "flow"]), *lines[:: rng.choice([1, -1])]]
    for noise in rng.choice(["", "  ", "# a, b; c", "% 12", "// x"], 8):
        lines.insert(rng.integers(len(lines) + 1), noise)
    result = read_recording("\n".join(lines) + "\n")
    np.testing.assert_array_equal(result.series["rain"], x)
    assert sum(s.last - s.first + 1 for s in result.skipped) == 8


def test_skipped_ranges_are_merged_above_limit(read_recording):
    (skipped,) = read_recording("rain,flow\n" + "0,1\n\n1,0\n" * 1500).skipped
    assert str(skipped) == "lines 3–4500: 1,500 of them are blank"


def test_positions_and_names_select_the_same_columns(read_recording):
    text = "A title\n" + HEADER + "".join(ROWS[::-1])
    for columns in [2, 3], ["2", "FLOW"]:
        pd.testing.assert_frame_equal(
            read_recording(text, columns).series, read_recording(CLEAN).series
        )


@pytest.mark.parametrize("names", [["0.50", "007"], ["101", "205"]])
def test_numeric_column_names_stay_text(read_recording, names):
    result = read_recording(UNDATED.replace("rain,flow", ",".join(names)), names).series
    assert result.to_dict("list") == dict(zip(names, [RAIN, FLOW]))


def test_ambiguous_name_or_position_raises(read_values):
    text = UNDATED.replace("rain,flow", "0,1")
    with pytest.raises(ValueError, match="line 1 has numbers as names"):
        read_values(text, [1])
    np.testing.assert_array_equal(read_values(text, ["name 1", "column 1"]), [FLOW, RAIN])


def test_repeated_first_row_of_zero_and_one_is_data(read_values):
    assert read_values("0,1\n1,1\n0,1\n0,0\n", [1, 2]).tolist() == [[0, 1, 0, 0], [1, 1, 1, 0]]


@pytest.mark.parametrize(
    ("cells", "n_missing"), [("+ - - +", 0), ("yes - - yes", 0), ("wet - dry wet", 1)]
)
def test_dash_is_a_label_only_in_binary_columns(read_recording, cells, n_missing):
    rain = read_recording("rain,flow\n" + "".join(f"{cell},1\n" for cell in cells.split())).series[
        "rain"
    ]
    assert (rain.nunique(), rain.isna().sum()) == (2, n_missing)


def build_rain_csv(cells):
    return "rain,flow\n" + "".join(f"{cell},1\n" for cell in cells.split())


@pytest.mark.parametrize(
    ("cells", "sentinel"),
    [
        ("3 4 -77 5 6 -77 4.5", "-77"),
        ("0.1 0.7 -9.99 0.3", "-9.99"),
        ("10 9000 -999 4000", "-999"),
        ("12 14 999.9 13", "999.9"),
        ("-2500 40 -999 3100 -999 -700", "-999"),
        ("12 14 1e36 13", "1e+36"),
    ],
)
def test_suspected_sentinel_raises_until_missing_is_set(read_values, cells, sentinel):
    text = build_rain_csv(cells)
    with pytest.raises(ValueError, match=r"line 4.*may be a code"):
        read_values(text)
    assert np.isnan(read_values(text, missing=sentinel)[0, 2])
    assert read_values(text, missing="NA")[0, 2] == float(sentinel)


def test_sentinel_list_is_distinguished_from_decimal_comma(read_values):
    with pytest.raises(ValueError, match='as in missing="8, 9"'):
        read_values(build_rain_csv("1 8 9 2"), missing="8,9")
    np.testing.assert_array_equal(
        read_values(build_rain_csv("1 8 9"), missing="8, 9")[0], [1, np.nan, np.nan]
    )
    result = read_values("rain;flow\n8,9;1\n8;2\n9;1\n", missing="8,9")
    np.testing.assert_array_equal(result[0], [np.nan, 8, 9])


@pytest.mark.parametrize("missing", ["-999,0", "-999,0, NA", "-999,0,-99,0", ["-999,0"], -999])
@pytest.mark.parametrize("decimal", [None, ","])
def test_decimal_comma_sentinel_keeps_zeros(read_values, missing, decimal):
    result = read_values("rain;flow\n0,0;1\n-999,0;2\n1,5;1\n", missing=missing, decimal=decimal)
    np.testing.assert_array_equal(result[0], [0, np.nan, 1.5])


def test_labels_may_equal_column_names(read_values):
    assert read_values("t,A,B\n1,B,A\n2,A,B\n", ["A"]).tolist() == [["b", "a"]]


def test_read_error_names_parameters_or_flags(read_values):
    with pytest.raises(io.ReadError) as raised:
        read_values("{missing},flow\n1,1\n-999,2\n2,1\n", ["{missing}"], missing="-99")
    error = pickle.loads(pickle.dumps(raised.value))
    start = "line 3, column '{missing}': '-999' may be a code for a missing value: set"
    assert error.options == [("missing", "-99, -999"), ("missing", "-99, NA")]
    assert str(error).startswith(f'{start} missing="-99, -999" if')
    assert error.format_with_flags().startswith(f"{start} --missing '-99, -999' if")
    with pytest.raises(io.ReadError) as raised:
        read_values(AMBIGUOUS_DATES)
    assert raised.value.format_with_flags().endswith("set --date-order to dmy, mdy or ymd")


def test_late_point_among_decimal_commas_is_thousands_separator(read_values):
    assert read_values("rain;flow\n" + "1,5;1\n" * 300 + "1.234;1\n")[0, -1] == 1234


def test_utf16_without_encoding_raises(read_values):
    with pytest.raises(ValueError, match="utf-16"):
        read_values(UNDATED.encode("utf-16-le"), [1, 2])


def test_second_sentinel_is_detected_when_missing_is_set(read_values):
    with pytest.raises(ValueError, match=r'line 4.*set missing="-9999, -99"'):
        read_values(build_rain_csv("1 -9999 -99 2 3"), missing=-9999)
    assert np.isnan(read_values(build_rain_csv("1 -9999 -99 2 3"), missing="-9999,-99")).sum() == 2


@pytest.mark.parametrize("seed", range(10))
def test_ordinary_extremes_are_not_sentinels(read_recording, seed):
    rng = np.random.default_rng(seed)
    n = rng.choice([30, 300, 3000])
    columns = {
        "rain": (rng.pareto(2, n) * (rng.random(n) < 0.3)).round(1),
        "frost": rng.normal(6, 3, n).round(),
        "spin": rng.choice([-1, 0, 1], n),
        "humidity": rng.normal(80, 15, n).clip(0, 100).round(),
    }
    frame = pd.DataFrame(columns, dtype=float)
    pd.testing.assert_frame_equal(
        read_recording(frame.to_csv(index=False), list(columns)).series, frame
    )


def test_import_loads_no_book_or_report_modules():
    code = "import sys, telib.io; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "telib.book", "telib.report"} & set(loaded)


@pytest.mark.parametrize(
    "variant",
    ["clean", "no dates", "trailing separators", "row names from R", "year and month"],
)
@pytest.mark.parametrize("time", [None, "none"])
def test_columns_none_selects_every_series(read_recording, variant, time):
    series = read_recording(CSV_VARIANTS[variant], None, time=time).series
    assert series.to_dict("list") == {"rain": RAIN, "flow": FLOW}


@pytest.mark.parametrize("time", [None, "date", "rows"])
def test_columns_none_excludes_time_trial_and_row_numbers(read_recording, time):
    text = build_csv([f"{k},{k // 3},2020-01-0{k % 3 + 1}" for k in range(6)], "index,run,date")
    assert list(read_recording(text, None, time=time, trial="run").series) == ["rain", "flow"]


def test_columns_none_names_headerless_columns_by_position(read_recording):
    assert list(read_recording("".join(ROWS), None).series) == ["column 2", "column 3"]
