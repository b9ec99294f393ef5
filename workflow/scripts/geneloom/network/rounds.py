"""A round tests every live edge with its ends' sets in one window of ranks.

Windows grow, and edges removed in one round are left out of the next. They are the same on every
device, so the count of tests is too, and so is the point at which a budget stops the search.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from geneloom.kernels import Array
from geneloom.network.correlations import Correlations
from geneloom.network.graph import Graph, Integers, Level, binomials, starts
from geneloom.network.lanes import lanes, warps

KERNELS = "network/search.cu"
FIRST_WINDOW, WINDOW_GROWTH = 2048, 4
SPARE_WORDS = 8
BLOCK, SHARED_WORDS = 128, 768
LARGEST_BLOCKS_BYTES = 2 * 10**9
TASKS_PER_WORKER = 8
GPU_TASK_TESTS, CPU_TASK_TESTS = (1 << 9, 1 << 17), (1 << 14, 1 << 20)


@dataclass(frozen=True)
class Round:
    """The nodes that have work in ranks `begin` to `end`, with the fields of their struct Job."""

    level: Level
    begin: int
    end: int
    table: Integers  # of binomials
    nodes: Integers
    members: Integers
    targets: Integers
    sets: Integers
    tests: int


def rounds(graph: Graph, level: Level) -> Iterator[Round]:
    """The rounds of a level. Each is planned once the one before has run."""
    size, begin, end = level.size, 0, FIRST_WINDOW
    nodes = np.flatnonzero(graph.degrees > size)
    while len(nodes := nodes[graph.live_counts[nodes] > 0]):
        degrees, targets = graph.degrees[nodes], graph.live_counts[nodes]
        table = binomials(size, end, int(degrees.max()))
        members = np.minimum(degrees, size + table.shape[1] - 1)
        known = table[size, members - size]
        sets = np.minimum(known, end) - begin
        tests = int((sets * np.minimum(targets, degrees - size)).sum())
        yield Round(level, begin, end, table, nodes, members, targets, sets, tests)
        nodes = nodes[(known > end) | (members < degrees)]
        begin, end = end, end * WINDOW_GROWTH


def run_round(graph: Graph, correlations: Correlations, plan: Round, singular: Array) -> None:
    """Run the tests, and add the number of singular sets to `singular`."""
    window = SimpleNamespace(
        begin=plan.begin, end=plan.end, critical=plan.level.critical, singular=singular
    )
    if plan.level.size == 1:
        _single_sets(graph, correlations, window)
    else:
        for batch in _batches(graph, plan):
            _larger_sets(graph, correlations, plan, batch, window)
    graph.end_round()


def _single_sets(graph: Graph, correlations: Correlations, window: SimpleNamespace) -> None:
    device = graph.device
    kernel = device.load(KERNELS).single_sets
    for strip in correlations.strips():
        first = int(graph.degrees[: strip.first_row].sum())
        count = int(graph.degrees[strip.first_row :][: strip.rows].sum())
        kernel(warps(device, count), graph, strip, graph.owners, first, window, block=BLOCK)


def _block_words(members: Integers, targets: Integers) -> Integers:
    return (members + targets) * (members + 1)


def _batches(graph: Graph, plan: Round) -> Iterator[slice]:
    """Runs of nodes whose blocks fit in memory together."""
    sizes = 8 * _block_words(plan.members, plan.targets)
    graph.device.require(int(sizes.max()), f"a hub at level {plan.level.size} of the network")
    room, ends = min(graph.device.budget // 4, LARGEST_BLOCKS_BYTES), np.cumsum(sizes)
    first = 0
    while first < len(sizes):
        last = max(first + 1, int(ends.searchsorted(ends[first] - sizes[first] + room, "right")))
        yield slice(first, last)
        first = last


def _larger_sets(
    graph: Graph, correlations: Correlations, plan: Round, batch: slice, window: SimpleNamespace
) -> None:
    device, size = graph.device, plan.level.size
    members, targets, sets = plan.members[batch], plan.targets[batch], plan.sets[batch]
    columns, words = members + targets, _block_words(members, targets)

    workers = device.workers // (2 * lanes(device)) if device.is_gpu else device.workers
    least, most = GPU_TASK_TESTS if device.is_gpu else CPU_TASK_TESTS
    task_tests = min(max(plan.tests // (workers * TASKS_PER_WORKER), least), most)
    sets_per_task = np.maximum(task_tests // (targets + 2 * size), lanes(device))
    tasks = -(-sets // sets_per_task)

    fields = (plan.nodes[batch], members, targets, plan.begin + sets, sets_per_task)
    records = np.array([*fields, starts(tasks), starts(columns), starts(words)]).T
    sent = device.upload(np.concatenate([records.ravel(), plan.table.ravel(), [0]]))
    blocks = device.empty(int(words.sum()) + SPARE_WORDS, np.float64)
    jobs = SimpleNamespace(list=sent, count=len(sets), blocks=blocks)
    table = SimpleNamespace(counts=sent[records.size :], span=plan.table.shape[1], level=size)
    kernels = device.load(KERNELS)
    source = correlations.matrix, correlations.features, correlations.rows, correlations.width
    kernels.fill_blocks(warps(device, int(columns.sum())), graph, jobs, *source)

    needed = (size + 2) * (int(columns.max()) + SPARE_WORDS) + 3 * size
    shared_words = min(needed, SHARED_WORDS) if device.is_gpu else 0
    scratch_words = needed if needed > shared_words else 0
    task_count, warps_per_block = int(tasks.sum()), BLOCK // 32
    workers = min(workers, task_count, max(1, device.budget // (64 * needed)))
    grid = -(-workers // warps_per_block)
    scratch = device.empty(grid * warps_per_block * scratch_words, np.float64)
    kernels.larger_sets(
        task_count,
        *(graph, jobs, table, window, sent[-1:].view(np.uint64)),
        *(shared_words, scratch, scratch_words),
        block=BLOCK,
        grid=grid,
        shared=8 * shared_words * warps_per_block,
        workers=None if device.is_gpu else workers,
    )
