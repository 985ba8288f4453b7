import pytest

from telib.io import read_series


@pytest.fixture
def read_recording(tmp_path):
    def read_content(content, columns=("rain", "flow"), **options):
        path = tmp_path / "my.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_series(path, columns, **options)

    return read_content
