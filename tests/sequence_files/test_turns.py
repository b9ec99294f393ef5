import random
import threading
import time

import pytest

from geneloom.reads.turns import work_in_turns


def test_each_key_keeps_its_order_while_keys_overlap(cpu):
    rng = random.Random(0)
    items = [(0, 0), (1, 1), (2, 2), *((rng.randrange(3), n) for n in range(3, 90))]
    done, all_started = [], threading.Barrier(3, timeout=30)

    def work(key, number):
        if number < 3:
            all_started.wait()
        time.sleep(rng.random() / 1000)
        done.append((key, number))

    work_in_turns(cpu, iter(items), work, 3)
    assert sorted(done, key=lambda item: item[0]) == sorted(items)


@pytest.mark.parametrize("failing", range(5, 9))
def test_nothing_of_a_key_runs_after_its_failure(cpu, failing):
    done = []

    def work(key, number):
        time.sleep(0.001)
        if number == failing:
            raise ValueError(number)
        done.append(number)

    with pytest.raises(ValueError, match=str(failing)):
        work_in_turns(cpu, ((0, number) for number in range(1000)), work, 3)
    assert done == list(range(failing))


def test_a_failure_wakes_a_thread_that_waits_for_items(cpu):
    waiting, woken = threading.Event(), threading.Event()

    def items():
        while threading.current_thread() is not threading.main_thread() and not given:
            yield 0, "other"
        given.append(True)
        yield 1, "main"
        waiting.set()
        assert woken.wait(30)
        given.append("woken")

    def work(_, item):
        if item == "main":
            waiting.wait(30)
            raise KeyboardInterrupt

    given = []
    with pytest.raises(KeyboardInterrupt):
        work_in_turns(cpu, items(), work, 2, woken.set)
    assert given == [True, "woken"]
