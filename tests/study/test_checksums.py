import hashlib

import pytest

from geneloom.study import checksums


@pytest.mark.parametrize("size", [0, 1, 7, 8, 9, 16, 24, 27])
def test_a_file_of_any_number_of_blocks_has_its_sha256(tmp_path, monkeypatch, size):
    monkeypatch.setattr(checksums, "HASHED_BYTES", 8)
    (path := tmp_path / "file").write_bytes(content := bytes(range(size)))
    assert checksums.Checksums().of_input(path) == f"{size}:{hashlib.sha256(content).hexdigest()}"
