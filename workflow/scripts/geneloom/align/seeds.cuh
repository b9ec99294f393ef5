// Where a read's seeds lie, and the kernels' view of seeding.Seeds.
#pragma once
#include "../index/fm.cuh"
#include "packed.cuh"
#include "rules.cuh"

constexpr i32 MOST_SEEDS = 64;  // on each strand

// `count` seeds of `length` bases, spread evenly from one end of a strand to the other.
struct SeedPlan {
  i32 count, length;
  u32 step;  // in 65,536ths of a base

  INLINE i32 offset(i32 seed) const { return seed * step >> 16; }
};

// End to end, there is one seed more than there may be edits, and none overlaps another: so every
// alignment within the budget leaves a seed whole.
INLINE SeedPlan plan_seeds(const Rules& rules, i32 read_length, bool dense) {
  if (read_length < SHORTEST_READ) return {0, 0, 0};
  i32 count, length;
  if (rules.end_to_end()) {
    count = rules.edit_budget[read_length] + 1;
    length = lesser(read_length / count, 32);
  } else {
    length = rules.seed_length - dense;
    count = dense ? (read_length - length + 5) / 3 : 6 + read_length / 24;
    count = lesser(lesser(count, read_length - length + 1), MOST_SEEDS);
  }
  u32 gaps = greater(count - 1, 1);
  return {count, length, (((u32)(read_length - length) << 16) + gaps - 1) / gaps};
}

// The seeds of some of a batch's reads. Entry e has the slots from 2 * e * per_strand on: those of
// the read as given, then those of its reverse complement.
struct Seeds {
  const u32* reads;  // each entry's read; null if every read has the entry of its number
  i32 per_strand;
  bool dense;
  Rows* rows;   // for each slot, in the shard last searched
  u32* hits;    // for each slot, in the whole catalogue
  u64* chosen;  // for each entry and strand, a bit for each seed that is followed up
  u16* one_in;  // for each entry and strand, how sparsely its hits are sampled

  INLINE u32 read(i64 entry) const { return reads ? reads[entry] : (u32)entry; }
  INLINE i64 slot(i64 entry, bool reverse, i32 seed) const {
    return (2 * entry + reverse) * per_strand + seed;
  }
};
