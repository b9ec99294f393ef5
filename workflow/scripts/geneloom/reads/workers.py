"""Several threads at work on one stream of samples."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, as_completed

from geneloom.kernels import Device
from geneloom.reads.stream import Item, SampleStream


def work_through(
    device: Device,
    items: SampleStream,
    work: Callable[[Item], None],
    key: Callable[[Item], int],
    threads: int,
) -> None:
    """Call `work` on every item, in threads that each have a GPU stream of their own.

    Items of the same `key` go one after the other, in order; none follows one that failed.
    """
    taking = threading.Lock()
    latest: dict[int, Future[None]] = {}

    def take_one() -> bool:
        done = Future[None]()
        with taking:
            if (item := next(items, None)) is None:
                return False
            before, latest[key(item)] = latest.get(key(item)), done
        try:
            if before:
                before.result()
            work(item)
            device.synchronize()  # before another thread goes on, or the batch is freed
        except BaseException as error:
            done.set_exception(error)
            raise
        done.set_result(None)
        return True

    def take_all() -> None:
        with device.stream():
            while take_one():
                pass

    device.synchronize()
    with ThreadPoolExecutor(threads) as pool:
        try:
            for worker in as_completed([pool.submit(take_all) for _ in range(threads)]):
                worker.result()
        finally:
            items.close()
