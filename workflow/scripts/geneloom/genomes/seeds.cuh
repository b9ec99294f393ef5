// A genome's sketch: about one of its 15-mers in 128, chosen by their hash (FracMinHash), in the
// order of the genome. Each such seed is a u64 that holds, from its highest bits down:
//
//   key       23 bits  the rest of the hash of the 15-mer or its reverse complement, the lesser
//   position  16 bits  wraps around, since only short distances matter
//   strand     1 bit   set if the reverse complement was hashed
//   flanks    24 bits  six bases on either side, on that strand: their high bits, then their low
//
// No seed is 0.
#pragma once
#include "../kernels/portable.cuh"

constexpr i32 K = 15, FLANK = 6, SAMPLING_BITS = 7;
constexpr i32 KEY_BITS = 2 * K - SAMPLING_BITS, POSITION_BITS = 16, FLANK_BITS = 4 * FLANK;
// Positions jump by this much after a contig and at an N, so that no chain crosses either.
constexpr u32 CONTIG_GAP = 8192;

INLINE u32 key_of(u64 seed) { return seed >> (64 - KEY_BITS); }
INLINE u16 position_of(u64 seed) { return seed >> (FLANK_BITS + 1); }
INLINE bool is_reversed(u64 seed) { return seed >> FLANK_BITS & 1; }

INLINE i32 flank_mismatches(u64 seed, u64 other) {
  u32 differing = (seed ^ other) & ((1u << FLANK_BITS) - 1);
  return popcount((differing | differing >> 2 * FLANK) & ((1u << 2 * FLANK) - 1));
}

// The kernels' view of sketch.DeviceSketches.
struct Sketches {
  const u64* seeds;
  const i64* starts;
  const i64* counts;
};
