// Average nucleotide identity from the share of a query's seeds that a reference has in the same
// order (after skani: Shaw and Yu, Nature Methods 20:1661, 2023). Only seeds inside chains of
// matches count, so sequence that either genome lacks costs nothing.
#include "../kernels/warp.cuh"
#include "seeds.cuh"

constexpr i32 WINDOW_SEEDS = 64;
// From one match of a chain to the next: the most bases, and the most that an indel may add.
constexpr i32 LONGEST_STEP = 5000, LONGEST_INDEL = 300;
static_assert(LONGEST_STEP + LONGEST_INDEL < CONTIG_GAP);

// The greatest and the least seed of a key in a reference. The least is inverted, so that both are
// found by atomic_max, and a slot of zeros is empty.
struct alignas(16) Slot {
  u64 greatest, inverted_least;
};
EXPORT_SIZE(Slot)

// A hash table for each of some references; table t has the slots from `starts[t]` on.
struct Tables {
  Slot* slots;
  const i64* starts;
};

struct Table {
  Slot* slots;
  u32 size;

  INLINE Table(Tables tables, i64 t)
      : slots(tables.slots + tables.starts[t]), size(tables.starts[t + 1] - tables.starts[t]) {}

  INLINE u32 home(u32 key) const { return (u64)key * size >> KEY_BITS; }
  INLINE u32 after(u32 at) const { return at + 1 == size ? 0 : at + 1; }

  INLINE void insert(u64 seed) const {
    for (u32 at = home(key_of(seed));; at = after(at)) {
      u64 held = atomic_cas(&slots[at].greatest, 0ull, seed);
      if (held && key_of(held) != key_of(seed)) continue;
      if (held) atomic_max(&slots[at].greatest, seed);
      atomic_max(&slots[at].inverted_least, ~seed);
      return;
    }
  }

  INLINE Slot find(u32 key) const {
    for (u32 at = home(key);; at = after(at)) {
      Slot slot = slots[at];
      if (!slot.greatest || key_of(slot.greatest) == key) return slot;
    }
  }
};

// Task t is genome `genomes[t]`, whose windows of seeds are numbered from `first_window[t]` on.
struct Tasks {
  const i64* genomes;
  const i64* first_window;
  i64 count;
};

struct Window {
  i64 task;
  const u64* seeds;
  i32 size;

  INLINE Window(Sketches sketches, Tasks tasks, i64 number) {
    task = upper_bound(tasks.first_window, tasks.count, number) - 1;
    i64 genome = tasks.genomes[task], skipped = (number - tasks.first_window[task]) * WINDOW_SEEDS;
    seeds = sketches.seeds + sketches.starts[genome] + skipped;
    size = lesser<i64>(sketches.counts[genome] - skipped, WINDOW_SEEDS);
  }
};

KERNEL(fill_tables, Sketches references, Tasks tasks, Tables tables) {
  FOR_EACH_WARP(number) {
    Window window(references, tasks, number);
    Table table(tables, window.task);
    for (i32 i = LANE; i < window.size; i += LANES) table.insert(window.seeds[i]);
  }
}

// What some chains show. A chain starts and ends with a match by definition, so only its inner
// seeds are trials.
struct Evidence {
  i32 trials, successes, matches;
  i32 flank_mismatches;
  i32 bases, indel_bases;  // between matches; an indel's first base shows in the seeds already

  INLINE void add(Evidence other) {
    trials += other.trials, successes += other.successes, matches += other.matches;
    flank_mismatches += other.flank_mismatches;
    bases += other.bases, indel_bases += other.indel_bases;
  }
};

// Matches in the same order and at the same distances in both genomes.
struct Chain {
  Evidence own;
  i32 last;              // the number in the window of its last match
  u64 query, reference;  // and the seeds of that

  INLINE static Chain from(i32 number, u64 in_query, u64 in_reference) {
    return {
        {0, 0, 1, flank_mismatches(in_query, in_reference), 0, 0}, number, in_query, in_reference};
  }

  INLINE Evidence evidence() const { return own.matches > 1 ? own : Evidence{}; }

  // Adds a match if it follows on.
  INLINE bool extend(i32 number, u64 in_query, u64 in_reference) {
    bool reversed = is_reversed(query ^ reference);
    i32 step = (u16)(position_of(in_query) - position_of(query));
    i32 other = (i16)(position_of(in_reference) - position_of(reference));
    i32 shift = step - (reversed ? -other : other), indel = greater(shift, -shift);
    if (!own.matches | (reversed != is_reversed(in_query ^ in_reference)) | (step > LONGEST_STEP) |
        (indel > LONGEST_INDEL))
      return false;
    i32 now_inner = own.matches > 1;
    own.add({number - last - 1 + now_inner, now_inner, 1, flank_mismatches(in_query, in_reference),
             step, greater(indel - 1, 0)});
    last = number, query = in_query, reference = in_reference;
    return true;
  }

  INLINE bool extend(i32 number, u64 seed, Slot found) {
    return extend(number, seed, ~found.inverted_least) || extend(number, seed, found.greatest);
  }
};

// A match that does not extend the open chain may start the next one, which takes over once it has
// two. So a stray match breaks no chain.
INLINE Evidence chain_window(Window window, Table table) {
  Chain open{}, next{};
  Evidence evidence{};
#if !GPU
  for (i32 i = 0; i < window.size; ++i) prefetch(table.slots + table.home(key_of(window.seeds[i])));
#endif
  for (i32 i = 0; i < window.size; ++i) {
    u64 seed = window.seeds[i];
    Slot found = table.find(key_of(seed));
    if (!found.greatest) continue;
    if (open.extend(i, seed, found)) {
      next = {};
    } else if (next.extend(i, seed, found)) {
      evidence.add(open.evidence());
      open = next, next = {};
    } else {
      next = Chain::from(i, seed, ~found.inverted_least);
    }
  }
  evidence.add(open.evidence());
  return evidence;
}

// Each by trials and successes, in millionths.
struct Estimates {
  const i32* identity;
  const i32* survival;  // the chance that a seed matches
};

// A row for each task.
struct Sums {
  i64 trials;
  i64 identity;  // weighted by the trials
  i64 aligned;   // in thousandths of a seed
  i64 matches;
  i64 flank_mismatches;
  i64 bases;
  i64 indel_bases;
};

// Identity varies along a genome, so each window of the query has an estimate of its own.
KERNEL(compare, Sketches queries, Tasks tasks, const i64* table_of, Tables tables,
       Estimates estimates, Sums* sums) {
  FOR_EACH(number) {
    Window window(queries, tasks, number);
    Evidence evidence = chain_window(window, Table(tables, table_of[window.task]));
    if (!evidence.matches) continue;
    i32 cell = evidence.trials * WINDOW_SEEDS + evidence.successes;
    i64 aligned = evidence.matches * 1000000000ll / estimates.survival[cell];
    Sums& sum = sums[window.task];
    atomic_add(&sum.trials, evidence.trials);
    atomic_add(&sum.identity, evidence.trials * estimates.identity[cell]);
    atomic_add(&sum.aligned, lesser<i64>(aligned, 1000 * window.size));
    atomic_add(&sum.matches, evidence.matches);
    atomic_add(&sum.flank_mismatches, evidence.flank_mismatches);
    atomic_add(&sum.bases, evidence.bases);
    atomic_add(&sum.indel_bases, evidence.indel_bases);
  }
}
