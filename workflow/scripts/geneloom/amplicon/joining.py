"""Users' tables of features, joined to a catalogue whose numbering may have changed since."""

import hashlib
import logging
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from geneloom.amplicon.options import reverse_complement
from geneloom.errors import InputError
from geneloom.exclusions import some_of, texts
from geneloom.files import StrPath, atomic, refuse_overwriting
from geneloom.formats.annotations import Columns, read_columns
from geneloom.formats.delimited import key
from geneloom.formats.feature_ids import FeatureIds, md5_id, read_ids
from geneloom.formats.tsv import read_rows, write_rows
from geneloom.kernels import Device
from geneloom.kernels.cpu import Cpu

log = logging.getLogger(__name__)

NUMBERED = re.compile(r"(?:ASV|OTU)\d+")
# The first line of a table in the history. Its columns are an MD5, the user's, and the id used.
SIGNATURE = "# geneloom used table version 1"
# An old table keeps all its rows but for corrections. Of a renewed one with only two labels,
# chance keeps a half at most.
STALE_SHARE = 0.75

Row = tuple[FeatureIds, list[str]]


class _Lasting(dict[str, FeatureIds]):
    """Features by MD5 and by sequence, of either strand and in either letter case."""

    def __init__(self, features: Sequence[FeatureIds]) -> None:
        for strand in (reverse_complement, str):
            for feature in reversed(features):
                sequence = strand(feature.sequence)
                self[sequence.lower()] = self[md5_id(sequence)] = feature

    def __contains__(self, name: object) -> bool:
        return super().__contains__(str(name).lower())


def join_table(
    table: StrPath, ids: StrPath, out: StrPath, history: StrPath, host: Device | None = None
) -> None:
    """Write `table` to `out`, keyed by the catalogue's own ids, which the file `ids` lists.

    It may name features by sequence, by MD5 or, failing those, by numbered id. A numbered table is
    kept in the folder `history`, and refused if it was used for other sequences before.
    """
    refuse_overwriting([table, ids], [out])
    host, features = host or Cpu(1), read_ids(ids)
    lasting = _Lasting(features)
    columns = read_columns(table, host, lasting)
    named = [lasting.get(name.lower()) for name in texts(columns.names)]
    if by_number := not any(named):
        numbered = {feature.numbered_id: feature for feature in features}
        columns = read_columns(table, host, numbered)
        named = [numbered.get(name) for name in texts(columns.names)]
    titles, cells = _notes(columns)
    rows = [(feature, row) for feature, *row in zip(named, *cells, strict=True) if feature]
    if not rows or not titles:
        raise InputError(
            f"{table} describes no feature of the catalogue. It needs a column of the ids, MD5s or "
            f"sequences that {ids} lists (it has {some_of(texts(columns.names))}), and one more."
        )
    log.info("%s of the %s rows of %s name a feature", f"{len(rows):,}", f"{len(named):,}", table)
    if by_number:
        _check_numbering(Path(table), Path(ids), Path(history), titles, rows)
    first = "feature" + "_id" * ("feature" in titles)
    with atomic(out) as partial:
        write_rows(partial, [[first, *titles], *([feature.id, *row] for feature, row in rows)])


def _notes(columns: Columns) -> tuple[list[str], list[list[str]]]:
    """The columns that do not just name the features once more, perhaps by old numbers."""
    notes, count = {}, len(set(columns.names.tolist()))
    for title, strings in columns.columns.items():
        cells = texts(strings)
        renames = len(set(cells)) == count > 1 and all(map(NUMBERED.fullmatch, cells))
        if not renames and key(title) not in map(key, FeatureIds._fields):
            notes[title] = cells
    return list(notes), list(notes.values())


def _check_numbering(
    table: Path, ids: Path, history: Path, titles: list[str], rows: Sequence[Row]
) -> None:
    for earlier in sorted(history.glob("[!.]*.tsv")):
        if moved := _mislabelled(earlier, rows):
            raise InputError(
                f"{table} names features by number, and was used in this folder with another "
                f"catalogue: {len(moved):,} of its ids ({some_of(moved)}) now stand for other "
                f"sequences. Give {earlier} instead, which is that table keyed by MD5; or, if the "
                "table is meant for the new numbers, delete that file."
            )
    lines = [["md5", *titles, "numbered_id"], *([f.md5, *row, f.numbered_id] for f, row in rows)]
    digest = hashlib.sha256(ascii(lines).encode()).hexdigest()[:12]
    if (record := history / f"by_md5_{digest}.tsv").exists():
        return
    if table.stat().st_mtime < ids.stat().st_mtime:
        log.warning(
            "%s names features by number and is older than the catalogue. Numbers change with the "
            "samples and the options: to be safe, key it by the MD5s or sequences in %s",
            *(table, ids),
        )
    with atomic(record) as partial:
        write_rows(partial, [[SIGNATURE], *lines])


def _mislabelled(earlier: Path, rows: Sequence[Row]) -> list[str]:
    """The ids that would label other sequences, if `rows` still say what the `earlier` table did.

    Rows are compared as sets of cells, so that a table is recognised with a column more or less.
    """
    lines = read_rows(earlier)
    if lines[:1] != [[SIGNATURE]] or min(map(len, lines[1:]), default=0) < 3:
        raise InputError(f"{earlier} is damaged, or from a later geneloom. Delete it.")
    by_id: Mapping[str, set[str]] = defaultdict(set)
    by_md5: Mapping[str, set[str]] = defaultdict(set)
    for md5, *cells, number in lines[2:]:
        by_id[number].update(filter(None, cells))
        by_md5[md5].update(filter(None, cells))
    stale = []
    for feature, cells in rows:
        said, now = by_id[feature.numbered_id], set(filter(None, cells))
        right = by_md5[feature.md5] or by_md5[md5_id(reverse_complement(feature.sequence))]
        if said and now and said != right:
            stale.append(feature.numbered_id if now != right and now & said in (now, said) else "")
    moved = list(dict.fromkeys(filter(None, stale)))
    return moved if stale.count("") < (1 - STALE_SHARE) * len(stale) else []
