import gzip
import pickle
from compression import zstd

import numpy as np
import pandas as pd
import pytest

from telib import io

FRAME = pd.DataFrame(
    {"date": pd.to_datetime(["2021-03-04", "2021-03-02", "2021-03-01"]), "x": [1.234, 0.1 + 0.2, 5]}
)
EXPECTED = [5, 0.1 + 0.2, np.nan, 1.234]


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst", "zip"])
def test_compressed_text_is_read_by_suffix(tmp_path, suffix):
    path = tmp_path / f"my.csv.{suffix}"
    if suffix == "zst":
        path.write_bytes(zstd.compress(FRAME.to_csv(index=False).encode()))
    else:
        FRAME.to_csv(path, index=False)
    np.testing.assert_array_equal(io.read_series(path, ["x"]).series["x"], EXPECTED)
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(ValueError, match=f"not a valid .{suffix} file"):
        io.read_series(path, ["x"])


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.set_index("date").rename_axis(None),
        FRAME.assign(date=FRAME["date"].dt.date),
        FRAME.assign(date=FRAME["date"].dt.as_unit("ns").dt.tz_localize("Europe/Berlin")),
        FRAME.assign(date=FRAME["date"] - FRAME["date"].min()),
        FRAME.assign(tags=[[1], [], [2, 3]], blob=[b"\xff", b"\xfe", b""]),
    ],
)
def test_parquet_time_determines_order_and_gaps(tmp_path, frame):
    frame.to_parquet(tmp_path / "my.parquet")
    recording = io.read_series(tmp_path / "my.parquet", ["x"])
    np.testing.assert_array_equal(recording.series["x"], EXPECTED)
    assert str(recording.step) == "1 day"


def test_parquet_keeps_labels_and_missing_values(tmp_path):
    columns = {"x": [1, np.nan, 1.234], "state": pd.Categorical(["wet", None, "dry"])}
    pd.DataFrame(columns).to_parquet(tmp_path / "my.parquet")
    series = io.read_series(tmp_path / "my.parquet", None, decimal=",").series
    np.testing.assert_array_equal(series["x"], columns["x"])
    assert series["state"].cat.codes.tolist() == [0, -1, 1]


def test_size_limit_applies_after_decompression(tmp_path, monkeypatch):
    monkeypatch.setattr(io._formats, "MAX_BYTES", 10_000)
    frame = pd.DataFrame({"x": np.zeros(5000), "y": 1})
    frame.to_csv(tmp_path / "my.csv.gz")
    frame.to_parquet(tmp_path / "my.parquet")
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="over the limit of 10,000"):
            io.read_series(path, ["x"])


@pytest.mark.parametrize("encoding", [None, "latin-1"])
def test_other_binary_file_raises(tmp_path, encoding):
    np.save(tmp_path / "my.npy", np.eye(3))
    (tmp_path / "my.rda").write_bytes(gzip.compress(b"RDX3\n"))
    (tmp_path / "my.pkl.gz").write_bytes(gzip.compress(pickle.dumps(FRAME)))
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="is a binary file"):
            io.read_series(path, ["x"], encoding=encoding)
