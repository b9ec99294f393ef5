// From a packed text to a stored shard, around the suffix sort.
#include "text.cuh"

// The 16 bases from each position, with A past the end. An item makes 16 keys.
KERNEL(make_keys, Text text, u32* keys) {
  FOR_EACH(item) {
    u32 first = 16 * item, left = text.length - first;
    u64 bases = text.seed_at(first, 32) & (left < 32 ? ~(~0ull >> 2 * left) : ~0ull);
    struct alignas(16) Run { u32 keys[16]; } run;
    UNROLL for (i32 i = 0; i < 16; ++i) run.keys[i] = bases >> (32 - 2 * i);
    ((Run*)keys)[item] = run;
  }
}

struct Sampling {
  u32* rows;  // of position length - i * spacing
  u32* primary;
  u32 spacing;  // a power of 2
};

// Row i + 1 is `order[i]`. An item is one of the GPU's rows, or 32 of the CPU's.
KERNEL(last_column, Text text, const u32* order, u32* bwt, Sampling sampling) {
  FOR_EACH(item) {
    constexpr u32 ROWS = GPU ? 1 : 32;
    u32 first = item * ROWS, low = 0, high = 0;
    for (u32 row = first; row < first + ROWS && row <= text.length; ++row) {
      u32 position = row ? order[row - 1] : text.length, back = text.length - position;
      if (!GPU && row + 32 < text.length) prefetch(text.planes + (order[row + 32] >> 5));
      if (!(back & (sampling.spacing - 1))) sampling.rows[back / sampling.spacing] = row;
      if (!position) *sampling.primary = row;
      u32 code = position ? text.stand_in(position - 1) : 0;
      low |= (code & 1) << (row - first), high |= (code >> 1) << (row - first);
    }
#if GPU
    low = __ballot_sync(ALL_LANES, low), high = __ballot_sync(ALL_LANES, high);
#endif
    u32* half = bwt + first / 64 * 4 + first / 32 % 2;
    if (first % 32 == 0) half[0] = low, half[2] = high;
  }
}
