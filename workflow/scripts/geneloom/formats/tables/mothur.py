"""Two things that only mothur's tables have: counts as pairs, and several labels in one file."""

import re

from geneloom.formats.tables.reading import Reading


def compressed_samples(head: str, titles: list[str]) -> list[str]:
    """The samples of a compressed count table by their numbers, which may have gaps; or none."""
    if not head.lstrip().lower().startswith("#compressed format"):
        return []
    comments = "\t".join(re.findall(r"^#(\d.*)", head, re.MULTILINE))
    numbered = {int(n): name for n, name in re.findall(r"\b(\d{1,6}),(\S+)", comments)}
    return [numbered.get(n + 1, "") for n in range(max(numbered, default=0))] or titles


def one_label(reading: Reading, text: bytes, separator: bytes, wanted: str | None) -> bytes:
    """A shared file with the lines of other labels (distances) made blank.

    Each label has its own OTUs, and its own header or a part of the first.
    """
    lines = text.splitlines()
    starts = [
        [c.strip(b'\xef\xbb\xbf" ').decode(errors="replace") for c in line.split(separator, 3)[:3]]
        for line in lines
    ]
    headers = [n for n, cells in enumerate(starts) if cells[0].lower() == "label"]
    labels: dict[str, list[int]] = {}
    for n in range(headers[0] if headers else len(lines), len(lines)):
        if len(starts[n]) == 3 and starts[n][2].isdigit():
            labels.setdefault(starts[n][0], []).append(n)
    if not labels:
        return text
    rows = labels.pop(reading.choose(list(labels), wanted))
    if not labels and len(headers) == 1:
        return text
    header = max(n for n in headers if n < rows[0])
    titles = lines[header].split(separator)[: 3 + int(starts[rows[0]][2])]
    for n in (*headers, *(n for others in labels.values() for n in others)):
        lines[n] = b""
    lines[header] = separator.join(titles)
    return b"\n".join(lines)
