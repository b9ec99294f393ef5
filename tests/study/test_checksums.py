import hashlib
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from geneloom.study import checksums


@pytest.mark.parametrize("size", [0, 1, 7, 8, 9, 16, 24, 27])
def test_a_file_of_any_number_of_blocks_has_its_sha256(tmp_path, monkeypatch, size):
    monkeypatch.setattr(checksums, "HASHED_BYTES", 8)
    (path := tmp_path / "file").write_bytes(content := bytes(range(size)))
    assert checksums.Checksums().of_input(path) == f"{size}:{hashlib.sha256(content).hexdigest()}"


def test_a_runs_processes_hash_a_large_input_once_until_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(checksums, "ALWAYS_READ_BYTES", 0)
    monkeypatch.setattr(checksums, "SHARED_BYTES", 4)
    hashed, sha256 = [], checksums._sha256

    def slowly(path):
        hashed.append(path)
        time.sleep(0.05)
        return sha256(path)

    def ask(_):
        return checksums.Checksums(shared=tmp_path / "shared").of_input(path)

    monkeypatch.setattr(checksums, "_sha256", slowly)
    for times, content in enumerate((b"first", b"other"), 1):
        (path := tmp_path / "file").write_bytes(content)
        with ThreadPoolExecutor(4) as pool:
            assert {*pool.map(ask, range(4))} == {f"5:{hashlib.sha256(content).hexdigest()}"}
        assert len(hashed) == times

    for answer in (tmp_path / "shared").iterdir():  # as a full disk leaves them
        answer.write_text(answer.read_text()[:-1])
    assert ask(0) == ask(1) == f"5:{hashlib.sha256(content).hexdigest()}"
    assert len(hashed) == 3

    unwritable = checksums.Checksums(shared=path / "below a file")
    assert unwritable.of_input(path) == ask(0)
