// Moves the suffixes of large groups to the radix sort and back.
#include "groups.cuh"

// Large groups that are sorted together; an item is one of their suffixes.
struct Batch {
  const u32* begins;   // each group's first row
  const u32* offsets;  // each group's first item
  u32 groups;

  INLINE u32 group_of(u32 item) const { return upper_bound(offsets, groups, item) - 1; }
  INLINE u32 row_of(u32 item, u32 group) const { return begins[group] + item - offsets[group]; }
};

KERNEL(gather_batch, Suffixes suffixes, Batch batch, u64* keys, u32* positions) {
  FOR_EACH(i) {
    u32 group = batch.group_of(i);
    positions[i] = suffixes.order[batch.row_of(i, group)];
    keys[i] = (u64)group << 32 | suffixes.key(positions[i]);
  }
}

KERNEL(scatter_batch, Suffixes suffixes, Batch batch, const u64* keys, const u32* positions) {
  FOR_EACH(i) {
    u32 row = batch.row_of(i, keys[i] >> 32);
    suffixes.order[row] = positions[i];
    if (i && keys[i] != keys[i - 1]) suffixes.mark_head(row);
  }
}

// The suffixes of one group whose keys are from `low` to `high`. They are found by reading the ranks
// from end to end, so a group too large for the spare memory can be rewritten piece by piece.
struct Piece {
  u32 group;  // its first row; at depth 0 all suffixes are one group
  u32 low;
  u32 high;

  INLINE bool holds(const Suffixes& suffixes, u32 position, u32& key) const {
    if (position >= suffixes.length) return false;
    key = suffixes.ranks[position];
    if (suffixes.depth) {
      if (key != group) return false;
      key = suffixes.key(position);
    }
    return key - low <= high - low;
  }
};

// In these kernels an item is a lane of a warp, which reads a run of positions.
constexpr i32 BINS = 4096, EACH = GPU ? 16 : 4096;

// Adds the piece's keys, less `low` and shifted down, to `bins`.
KERNEL(count_piece, Suffixes suffixes, Piece piece, i32 shift, u32* bins) {
#if GPU
  __shared__ u32 own[BINS];
  for (i32 bin = threadIdx.x; bin < BINS; bin += blockDim.x) own[bin] = 0;
  __syncthreads();
#else
  u32 own[BINS] = {};
#endif
  FOR_EACH(item) {
    u32 first = item / LANES * LANES * EACH + item % LANES, key;
    for (i32 i = 0; i < EACH; ++i) {
      if (!piece.holds(suffixes, first + i * LANES, key)) continue;
      u32* bin = own + ((key - piece.low) >> shift);
      GPU ? atomic_add(bin, 1) : ++*bin;
    }
  }
#if GPU
  __syncthreads();
  for (i32 bin = threadIdx.x; bin < BINS; bin += blockDim.x)
#else
  for (i32 bin = 0; bin < BINS; ++bin)
#endif
    if (own[bin]) atomic_add(bins + bin, own[bin]);
}

// Lists the piece's suffixes in no order, with their keys less `low` unless `keys` is null.
KERNEL(select_piece, Suffixes suffixes, Piece piece, u32* filled, u32* keys, u32* positions) {
  FOR_EACH(item) {
    u32 first = item / LANES * LANES * EACH + item % LANES, own[EACH], count = 0;
#if GPU
    u32 votes[EACH], lane = item % LANES, start;
    bool held[EACH];
    UNROLL for (i32 i = 0; i < EACH; ++i) held[i] = piece.holds(suffixes, first + i * LANES, own[i]);
    UNROLL for (i32 i = 0; i < EACH; ++i) count += popcount(votes[i] = __ballot_sync(ALL_LANES, held[i]));
    if (!count) continue;
    if (!lane) start = atomic_add(filled, count);
    start = __shfl_sync(ALL_LANES, start, 0);
    UNROLL for (i32 i = 0; i < EACH; ++i) {
      u32 at = start + popcount(votes[i] & ((1u << lane) - 1));
      start += popcount(votes[i]);
      if (held[i]) positions[at] = first + i * LANES;
      if (held[i] && keys) keys[at] = own[i] - piece.low;
    }
#else
    u32 found[EACH];
    for (i32 i = 0; i < EACH; ++i) {
      u32 key = 0;
      bool held = piece.holds(suffixes, first + i, key);
      found[count] = first + i, own[count] = key - piece.low, count += held;
    }
    u32 start = atomic_add(filled, count);
    __builtin_memcpy(positions + start, found, 4 * count);
    if (keys) __builtin_memcpy(keys + start, own, 4 * count);
#endif
  }
}

// Marks the heads among the `count` rows from `begin`, whose keys are in order, or null if they are
// equal. An item is a lane of a warp that makes a word of heads.
KERNEL(mark_piece, Suffixes suffixes, u32 begin, u32 count, const u32* keys) {
  FOR_EACH(item) {
    u32 word = begin / 32 + item / LANES, bits = 0;
    for (u32 bit = item % LANES; bit < 32; bit += LANES) {
      u32 i = 32 * word + bit - begin;
      bits |= (u32)(i < count && (i == 0 || keys[i] != keys[i - 1])) << bit;
    }
#if GPU
    bits = __ballot_sync(ALL_LANES, bits);
#endif
    if (item % LANES == 0) atomic_or(suffixes.heads + word, bits);
  }
}
