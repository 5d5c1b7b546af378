import pytest

import offbeat


@pytest.fixture
def read_text(tmp_path):
    """Save text or bytes as a file, and read it."""

    def read(content, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return offbeat.read(path, **options)

    return read
