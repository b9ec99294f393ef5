// Greedy grouping of unit rows around seeds.
#include "../kernels/warp.cuh"
#include "../skeleton/rows.cuh"
#include "screen.cuh"

KERNEL(coarsen, const f64* rows, i64 width, i64 coarse_width, u16* out) {
  FOR_EACH_WARP(i) {
    for (i64 at = LANE; at < coarse_width; at += LANES)
      out[i * coarse_width + at] = at < width ? coarse(rows[i * width + at]) : 0;
  }
}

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

// The unit rows of some items, and their numbers, which rise.
struct Shard {
  const f64* rows;
  const i64* numbers;
  i64 count;
  i64 width;
};

// Each item of `batch` meets the earlier `seeds` that the screen has marked in `bits`. If one meets
// the rule and beats the item's `best`, the first of the strongest becomes its `seed_of`.
KERNEL(choose, Shard batch, Shard seeds, const u64* bits, Rule rule, f64* best, i64* seed_of) {
  FOR_EACH_WARP(i) {
    const u64* marks = bits + i * ((seeds.count + SQUARE - 1) / SQUARE);
    i64 earlier = upper_bound(seeds.numbers, seeds.count, batch.numbers[i] - 1), place = earlier;
    f64 strongest = 0;
    for (i64 word = LANE; word * SQUARE < earlier; word += LANES)
      for (u64 left = marks[word]; left; left &= left - 1) {
        i64 at = word * SQUARE + trailing_zeros(left);
        if (at >= earlier) break;
        f64 r = correlation_of(batch.rows + i * batch.width, seeds.rows + at * batch.width, batch.width);
        if (rule.strength(r) > rule.strength(strongest)) strongest = r, place = at;
      }
    for (i32 by = 1; by < LANES; by *= 2) {
      f64 other = from_lane(strongest, LANE ^ by), lead = rule.strength(other) - rule.strength(strongest);
      i64 its_place = from_lane(place, LANE ^ by);
      if (lead > 0 || (lead == 0 && its_place < place)) strongest = other, place = its_place;
    }
    if (LANE == 0 && rule.strength(strongest) >= rule.least && rule.strength(strongest) > rule.strength(best[i]))
      best[i] = strongest, seed_of[i] = seeds.numbers[place];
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
