// A catalogue's letters as the bit planes of text.cuh, and a shard's part of those.
#include "text.cuh"

// The mask starts as zeros and is written only where there is an N, so it takes little memory.
struct Packed {
  Planes* planes;
  u32* n_mask;
};

// Adds `count` letters at the place `start`. An item is a word that they reach.
// `has_n` is set if any is an N.
KERNEL(append, const u8* letters, i64 count, i64 start, Packed packed, u32* has_n) {
  FOR_EACH(item) {
    i64 word = start / 32 + item;
    i64 begin = greater(32 * word, start), end = lesser(32 * word + 32, start + count);
    Bases32 bases = pack_bases(letters + (begin - start), end - begin).raised(begin % 32);
    for (u32 left = bases.unknown; left; left &= left - 1) {
      u32 i = trailing_zeros(left), stand_in = mix_bits(32 * word + i + 1) >> 62;
      bases.low |= (stand_in & 1) << i;
      bases.high |= (stand_in >> 1) << i;
    }
    if (begin % 32) {
      bases.low |= packed.planes[word].low;
      bases.high |= packed.planes[word].high;
    }
    packed.planes[word] = {bases.low, bases.high};
    if (!bases.unknown) continue;
    packed.n_mask[word] |= bases.unknown;
    atomic_max(has_n, 1);
  }
}

// Copies `count` bases from the place `start`. An item is a word of `part` that holds some.
// With no N, `whole` needs no mask.
KERNEL(cut, Packed whole, i64 start, i64 count, Packed part) {
  FOR_EACH(item) {
    i64 word = start / 32 + item;
    u32 wanted = low_bits(lesser<i64>(count - 32 * item, 32));
    auto shifted = [&](u32 first, u32 next) { return funnel_shift(first, next, start) & wanted; };
    Planes first = whole.planes[word], next = whole.planes[word + 1];
    part.planes[item] = {shifted(first.low, next.low), shifted(first.high, next.high)};
    if (!whole.n_mask) continue;
    if (u32 is_n = shifted(whole.n_mask[word], whole.n_mask[word + 1])) part.n_mask[item] = is_n;
  }
}
