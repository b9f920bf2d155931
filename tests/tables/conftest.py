import pytest

from belated.tables import read_sheet


@pytest.fixture
def read(tmp_path):
    """Reads some text or bytes from a file whose name says nothing true."""

    def read(content, *wanted, encoding=None):
        path = tmp_path / "log [1]*.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sheet(path, wanted, encoding)

    return read
