// The tests of one round: those of every live edge with its ends' sets in a window of ranks.
#if !GPU
#include "pack.cuh"
#endif
#include "partial.cuh"
#include "rows.cuh"

struct Round {
  i64 begin;
  i64 end;
  f64 critical;  // an edge goes when its squared partial correlation is below this
  u64* singular;
};

// Level 1. A warp takes one neighbour x of a node y of the strip, and tries x's sets in order.
// The strip's lists start at `first`; `owners` names the node of each place in them.
KERNEL(single_sets, Graph graph, Strip strip, const u32* owners, i64 first, Round round) {
  FOR_EACH_WARP(item) {
    i32 y = owners[first + item];
    Neighbour x = graph.neighbours[first + item];
    if (LANE == 0 && round.begin == 0 && graph.degree[y] > 1 && pivot_of(1, x.r, 1).left_of_x == 0)
      atomic_add(round.singular, 1);
    i32 end = lesser<i64>(round.end, graph.degree[x.node]);
    if (round.begin >= end) continue;
    const Neighbour* list = graph.neighbours + graph.start[x.node];
    const f64* with_y = strip.row(y);
    Edge& edge = graph.edges[x.edge];
    f64 bound = first_bound(edge, round.begin);
    for (i32 at = round.begin; at < end && !lanes_where(bound < 0); at += LANES) {
#if !GPU
      for (; at + PACK < end; at += PACK) {
        Pack r, shared;
        UNROLL for (i32 n = 0; n < PACK; ++n) r[n] = list[at + n].r, shared[n] = with_y[list[at + n].node];
        Pivot<Pack> s{1 - Pack{}, r, 1 - r * r};
        if (matters(s, given(s, {1, x.r}, shared), bound)) break;
      }
#endif
      i32 rank = at + LANE;
      if (rank >= end) continue;
      Neighbour set = list[rank];
      Pivot<f64> s = pivot_of(1, set.r, 1);
      Partial<f64> partial = given(s, {1, x.r}, with_y[set.node]);
      if (matters(s, partial, bound) && set.node != y)
        bound = record(edge, s, partial, bound, round.critical, ticket(rank, x.node, y));
    }
  }
}

// A node's share of a round above level 1. Its columns are the `members`, the first neighbours,
// which are all that the window's sets hold, and then its `targets`, the live neighbours. Its block
// is each column's correlation with the node, then a row per column with those with the members;
// of a member's own row, only the part before the diagonal is filled.
struct Job {
  i64 node, members, targets, end, sets_per_task, first_task, first_row, block;
};

struct Jobs {
  const Job* list;
  i32 count;
  f64* blocks;
  // The last job whose `field` is at most `number`.
  INLINE Job holding(i64 Job::*field, i64 number) const {
    i32 low = 0;
    for (i32 high = count; high - low > 1;) {
      i32 middle = (low + high) / 2;
      (list[middle].*field <= number ? low : high) = middle;
    }
    return list[low];
  }
};

// A warp fills a row of a block, from the `matrix` if there is one, and else from the unit `rows`.
KERNEL(fill_blocks, Graph graph, Jobs jobs, const f64* matrix, i64 features, const f64* rows, i64 width) {
  FOR_EACH_WARP(item) {
    Job job = jobs.holding(&Job::first_row, item);
    i64 start = graph.start[job.node], column = item - job.first_row;
    const Neighbour* list = graph.neighbours + start;
    Neighbour own = list[column < job.members ? column : graph.live[start + column - job.members]];
    f64 *block = jobs.blocks + job.block, *row = block + job.members + job.targets + column * job.members;
    if (LANE == 0) block[column] = own.r;
    for (i32 at = LANE; at < lesser(column, job.members); at += LANES) {
      i32 other = list[at].node;
      row[at] = matrix              ? matrix[own.node * features + other]
                : other == own.node ? 1
                                    : correlation_of(rows + own.node * width, rows + other * width, width);
    }
  }
}

#include "walk.cuh"

// A warp takes a task, a run of one job's sets, from a queue. It works in `shared_words` of shared
// memory if that is enough, and else in its `scratch_words` of `scratch`.
BOUNDED_KERNEL(128, 6, larger_sets, Graph graph, Jobs jobs, Binomials sets, Round round, u64* queue,
               i32 shared_words, f64* scratch, i64 scratch_words) {
#if GPU
  SHARED_BYTES(bytes);
  for (;;) {
    i64 task = __shfl_sync(ALL_LANES, LANE ? 0 : atomic_add(queue, 1), 0);
    if (task >= items) break;
#else
  FOR_EACH(task) {
#endif
    Job job = jobs.holding(&Job::first_task, task);
    f64* space = scratch + WORKER / LANES * scratch_words;
#if GPU
    if (Walk::words(job, sets.level) <= shared_words) space = (f64*)bytes + threadIdx.x / LANES * shared_words;
#endif
    i64 begin = round.begin + (task - job.first_task) * job.sets_per_task;
    Walk walk(graph, job, jobs.blocks, sets.level, round.critical, space);
    walk.run(sets, begin, lesser(begin + job.sets_per_task, job.end));
    if (walk.singular) atomic_add(round.singular, walk.singular);
  }
}
