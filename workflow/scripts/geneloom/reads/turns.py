"""Several threads that feed one device, so that it has work while any of them waits."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from geneloom.kernels import Device

Item = TypeVar("Item")


def work_in_turns(
    device: Device,
    items: Iterator[tuple[int, Item]],
    work: Callable[[int, Item], object],
    threads: int,
    stop: Callable[[], object] = lambda: None,
) -> None:
    """Call `work(key, item)` on each. Those of one key run in order; the first failure ends all.

    `stop` is called at the end, to wake any thread that is waiting for `items`.
    """
    taking, stopped = threading.Lock(), threading.Event()
    latest: dict[int, threading.Event] = {}  # set when the key's last item so far is done

    def take_turn() -> bool:
        with taking:
            if stopped.is_set() or (taken := next(items, None)) is None:
                return False
            before, done = latest.get(taken[0]), threading.Event()
            latest[taken[0]] = done
        try:
            if before:
                before.wait()
            if not stopped.is_set():
                work(*taken)
                device.synchronize()
        except BaseException:
            stopped.set()
            raise
        finally:
            done.set()
        return True

    def keep_working() -> None:
        with device.stream():
            while take_turn():
                pass

    device.synchronize()
    with ThreadPoolExecutor(threads) as pool:
        others = [pool.submit(keep_working) for _ in range(threads - 1)]
        try:
            keep_working()
            for other in others:
                other.result()
        finally:
            stopped.set()
            stop()
