import pytest

from tests.readers.helpers import Reading, lines


@pytest.fixture
def save(tmp_path):
    def write(content, name="traces.jsonl"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(save):
    """Save the values one a line, and read the file."""
    return lambda *values, **options: Reading(save(lines(*values)), **options)
