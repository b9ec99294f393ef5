"""Which of point and comma marks the decimals in a file's numbers."""

import re
from collections.abc import Collection

from geneloom.errors import InputError

SPACERS = "' \xa0\u202f"  # these mark thousands in either style

# A line that is a number, by its decimal mark and its thousands mark.
WRITTEN_WITH = {
    marks: re.compile(
        rf"^[+-]?(?=[.,]?[0-9])(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{marks[1]}{SPACERS}][0-9]{{3}})+)"
        rf"(?:[{marks[0]}][0-9]*)?(?:[eE][+-]?[0-9]+)?%?$",
        re.MULTILINE,
    )
    for marks in (".,", ",.")
}


def is_number(cell: str) -> bool:
    if cell.isascii() and cell.isdigit():
        return True
    return bool(WRITTEN_WITH[".,"].fullmatch(cell) or WRITTEN_WITH[",."].fullmatch(cell))


def is_whole(cell: str) -> bool:
    return cell.removesuffix(".0").isdigit()


def find_marks(where: str, cells: Collection[str], separator: str) -> str:
    """The decimal mark, and then the thousands mark if the cells leave no doubt of it."""
    marked = {cell for cell in cells if "." in cell or "," in cell}
    lines = "\n".join(marked)
    point, comma = (set(pattern.findall(lines)) for pattern in WRITTEN_WITH.values())
    if point != comma:
        return ".," if len(point) >= len(comma) else ",."
    # Every mark has three digits after it. Semicolons part the cells where a point marks thousands;
    # and with tabs, whole numbers that all stop short of 1000 suggest the same.
    sizes = {len(cell.lstrip("0")) for cell in cells if cell.isdigit()}
    points_in_doubt = separator == ";" or (separator == "\t" and 0 < max(sizes, default=0) < 4)
    if doubtful := [cell for cell in point if "," in cell or points_in_doubt]:
        raise InputError(
            f"{where}: the mark in {min(doubtful)} may stand for thousands or for decimals. Save "
            "thousands without a mark, or decimals with more or fewer than three digits."
        )
    return "," if separator == ";" else "."


def as_number(cell: str, marks: str) -> float | None:
    if not WRITTEN_WITH[".," if marks[0] == "." else ",."].fullmatch(cell):
        return None
    return float(cell.translate(str.maketrans(marks[0], ".", f"{marks[1:]}{SPACERS}%")))
