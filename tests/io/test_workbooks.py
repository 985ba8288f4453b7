import zipfile
from datetime import date, datetime, time, timedelta

import numpy as np
import pytest

from telib.io import read_series

SCHEMA = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
STYLES = "".join(f'<xf numFmtId="{format_id}"/>' for format_id in (0, 22, 21, 46))
DAY = timedelta(days=1)


def serialize_cell(value):
    match value:
        case str():
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        case bool():
            return f'<c t="b"><v>{value:d}</v></c>'
        case datetime():
            return f'<c s="1"><v>{(value - datetime(1899, 12, 30)) / DAY}</v></c>'
        case date():
            return serialize_cell(datetime.combine(value, time()))
        case time():
            return f'<c s="2"><v>{(value.hour + value.minute / 60) / 24}</v></c>'
        case timedelta():
            return f'<c s="3"><v>{value / DAY}</v></c>'
    return f"<c><v>{value}</v></c>"


def write_workbook(path, hidden=(), **sheets):
    """Write a minimal xlsx file with the rows of each of ``sheets``."""
    with zipfile.ZipFile(path, "w") as archive:
        states = {name: "hidden" if name in hidden else "visible" for name in sheets}
        entries = "".join(f'<sheet name="{n}" state="{states[n]}" r:id="{n}"/>' for n in sheets)
        archive.writestr("xl/workbook.xml", f"<workbook><sheets>{entries}</sheets></workbook>")
        archive.writestr("xl/styles.xml", f"<styleSheet><cellXfs>{STYLES}</cellXfs></styleSheet>")
        links = "".join(
            f'<Relationship Id="{name}" Type="{SCHEMA}/worksheet" Target="worksheets/{name}.xml"/>'
            for name in sheets
        )
        archive.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        root = f'<Relationship Id="a" Type="{SCHEMA}/officeDocument" Target="xl/workbook.xml"/>'
        archive.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        for name, rows in sheets.items():
            data = "".join(f"<row>{''.join(map(serialize_cell, row))}</row>" for row in rows)
            xml = f"<worksheet><sheetData>{data}</sheetData></worksheet>"
            archive.writestr(f"xl/worksheets/{name}.xml", xml)
    return path


@pytest.fixture
def read_sheet(tmp_path):
    def read_columns(columns, **options):
        rows = [list(columns), *zip(*columns.values())]
        return read_series(write_workbook(tmp_path / "my.xlsx", data=rows), ["x"], **options)

    return read_columns


def test_sheet_is_required_only_with_several_tables(tmp_path):
    rows = [["A title"], ["rain", "flow"], [0, 7.5], [1.5, 3], [0, 4]]
    path = write_workbook(tmp_path / "one.xlsx", notes=[["Read me"]], data=rows)
    assert read_series(path, ["flow"]).series["flow"].tolist() == [7.5, 3, 4]
    path = write_workbook(tmp_path / "two.xlsx", old=rows[:-1], new=rows)
    with pytest.raises(ValueError, match="set sheet to one of 'old', 'new'"):
        read_series(path, ["flow"])
    assert [read_series(path, ["flow"], sheet=sheet).n_rows for sheet in ("Old", 2)] == [2, 3]


def test_hidden_sheet_is_read_only_on_request(tmp_path):
    rows = [["rain", "flow"], [0, 7.5], [1.5, 3], [0, 4]]
    path = write_workbook(tmp_path / "my.xlsx", hidden=["old"], old=rows[:-1], new=rows)
    assert [read_series(path, ["flow"], sheet=sheet).n_rows for sheet in (None, 1)] == [3, 2]


def test_oversized_sheet_raises_before_loading(tmp_path):
    with zipfile.ZipFile(tmp_path / "large.xlsx", "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", '<worksheet><dimension ref="A1:BZ1000000"/>')
    with pytest.raises(ValueError, match="78,000,000 cells up to BZ1000000"):
        read_series(tmp_path / "large.xlsx", ["flow"])


def test_decimal_applies_to_text_cells_only(read_sheet):
    recording = read_sheet({"t": range(4), "x": [1.234, "2,5", "NA", 0.1 + 0.2]}, decimal=",")
    np.testing.assert_array_equal(recording.series["x"], [1.234, 2.5, np.nan, 0.1 + 0.2])


def test_booleans_become_labels(read_sheet):
    recording = read_sheet({"t": range(3), "x": [True, False, True]})
    assert recording.series["x"].tolist() == ["true", "false", "true"]


@pytest.mark.parametrize("cell", [True, "trace", date(2021, 3, 1), time(9, 30)])
def test_other_type_among_numbers_raises(read_sheet, cell):
    with pytest.raises(ValueError, match=r"line 3, column 'x'.*not a number"):
        read_sheet({"t": range(4), "x": [1.5, cell, 2, 3]})


@pytest.mark.parametrize(
    ("time_columns", "step"),
    [
        ({"when": [date(2021, 3, day) for day in (1, 2, 4)]}, "1 day"),
        ({"when": [datetime(2021, 3, 1, hour) for hour in (0, 1, 3)]}, "1 hour"),
        ({"when": ["2021-03-01", date(2021, 3, 2), date(2021, 3, 4)]}, "1 day"),
        ({"when": [date(2021, 3, 11), date(2021, 3, 12), "14.03.2021"]}, "1 day"),
        ({"when": [time(20), timedelta(hours=24), timedelta(hours=32)]}, "4 hours"),
        ({"when": [202103010930, 202103010940, 202103011000]}, "10 minutes"),
        ({"when": [time(23, 30), time(0, 0), time(1, 0)]}, "30 minutes"),
        ({"when": [timedelta(hours=hours) for hours in (0, 20, 60)]}, "20 hours"),
        ({"date": [date(2021, 3, 1)] * 3, "time": [time(0), time(1), time(3)]}, "1 hour"),
        ({"year": [2020, 2020, 2021], "month": [11, 12, 2]}, "1 month"),
    ],
)
def test_typed_time_cells_determine_step_and_gaps(read_sheet, time_columns, step):
    recording = read_sheet(time_columns | {"x": [5, 3, 4]})
    np.testing.assert_array_equal(recording.series["x"], [5, 3, np.nan, 4])
    assert str(recording.step) == step


def test_numeric_trial_cells_become_labels(read_sheet):
    recording = read_sheet({"id": [1, 1, 2, 2], "x": [5, 3, 4, 6]}, trial="id")
    assert recording.trials == ("1", "2")


def test_skipped_rows_are_listed(read_sheet):
    recording = read_sheet({"t": [0, "# ice", 1, "", 2, "Total"], "x": [0, "", 3, "", 4, 7]})
    expected = ["line 3: a comment", "line 5: blank", "line 7: below the table"]
    assert list(map(str, recording.skipped)) == expected
