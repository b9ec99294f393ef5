"""Work on a file's pieces in threads, with the results in order and their memory bounded."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def bounded_map(
    pool: Executor, work: Callable[[Item], Result], items: Iterable[Item], most: int
) -> Iterator[Result]:
    """As `pool.map`, with at most `most` items under way, counting the one that the caller has.

    Items are drawn on the caller's thread.
    """
    started: deque[Future[Result]] = deque()
    for item in items:
        started.append(pool.submit(work, item))
        if len(started) >= most:
            yield started.popleft().result()
    while started:
        yield started.popleft().result()
