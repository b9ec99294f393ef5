// Greedy grouping of unit rows around seeds.
#include "lanes.cuh"
#include "rows.cuh"

KERNEL(take_rows, const f64* rows, i64 width, const i64* chosen, f64* out) {
  FOR_EACH_WARP(i) {
    for (i64 at = LANE; at < width; at += LANES) out[i * width + at] = rows[chosen[i] * width + at];
  }
}

struct Rule {
  f64 least;
  bool either_sign;
  INLINE f64 strength(f64 r) const { return either_sign ? fabs(r) : r; }
};

// Row i of `r` holds item `first + i`'s correlations with the `seeds`, which are item numbers and
// rise. Where a seed before the item meets the rule and beats its `best`, the first such strongest
// becomes its `seed_of`.
KERNEL(choose, const f64* r, const i64* seeds, i64 count, i64 first, Rule rule, f64* best, i64* seed_of) {
  FOR_EACH_WARP(i) {
    const f64* row = r + i * count;
    i64 earlier = upper_bound(seeds, count, first + i - 1), place = count;
    f64 strongest = -1;
    for (i64 at = LANE; at < earlier; at += LANES)
      if (rule.strength(row[at]) > strongest) strongest = rule.strength(row[at]), place = at;
#if GPU
    for (i32 by = LANES / 2; by; by /= 2) {
      f64 other = __shfl_xor_sync(ALL_LANES, strongest, by);
      i64 its_place = __shfl_xor_sync(ALL_LANES, place, by);
      if (other > strongest || (other == strongest && its_place < place)) strongest = other, place = its_place;
    }
#endif
    if (LANE == 0 && strongest >= rule.least && strongest > rule.strength(best[i]))
      best[i] = row[place], seed_of[i] = seeds[place];
  }
}

// Bit j of row i of `bits` says that j > i, and that r[i, j] meets the rule. An item is a byte.
KERNEL(links, const f64* r, i64 count, Rule rule, u8* bits) {
  FOR_EACH(item) {
    i64 bytes = (count + 7) / 8, i = item / bytes, first = item % bytes * 8;
    u32 byte = 0;
    for (i64 j = greater(first, i + 1); j < lesser(first + 8, count); ++j)
      byte |= (rule.strength(r[i * count + j]) >= rule.least) << (j - first);
    bits[item] = byte;
  }
}
