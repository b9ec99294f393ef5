// Near-copies among unit rows. See copies.py.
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

// The unit rows of some items, and their numbers, which rise.
struct Shard {
  const f64* rows;
  const i64* numbers;
  i64 count;
  i64 width;
};

// Each item of `batch` meets the earlier `originals` that the screen has marked in `bits`. If one has
// an |r| of `least` and beats the item's `best`, the first of the strongest becomes its `original_of`.
KERNEL(choose, Shard batch, Shard originals, const u64* bits, f64 least, f64* best, i64* original_of) {
  FOR_EACH_WARP(i) {
    const u64* marks = bits + i * ((originals.count + SQUARE - 1) / SQUARE);
    i64 earlier = upper_bound(originals.numbers, originals.count, batch.numbers[i] - 1), place = earlier;
    f64 strongest = 0;
    for (i64 word = LANE; word * SQUARE < earlier; word += LANES)
      for (u64 left = marks[word]; left; left &= left - 1) {
        i64 at = word * SQUARE + trailing_zeros(left);
        if (at >= earlier) break;
        f64 r = correlation_of(batch.rows + i * batch.width, originals.rows + at * batch.width, batch.width);
        if (fabs(r) > fabs(strongest)) strongest = r, place = at;
      }
    for (i32 by = 1; by < LANES; by *= 2) {
      f64 other = from_lane(strongest, LANE ^ by), lead = fabs(other) - fabs(strongest);
      i64 its_place = from_lane(place, LANE ^ by);
      if (lead > 0 || (lead == 0 && its_place < place)) strongest = other, place = its_place;
    }
    if (LANE == 0 && fabs(strongest) >= least && fabs(strongest) > fabs(best[i]))
      best[i] = strongest, original_of[i] = originals.numbers[place];
  }
}

// Bit j of row i of `bits` says that j > i, and that |r[i, j]| is `least` or more. An item is a byte.
KERNEL(links, const f64* r, i64 count, f64 least, u8* bits) {
  FOR_EACH(item) {
    i64 bytes = (count + 7) / 8, i = item / bytes, first = item % bytes * 8;
    u32 byte = 0;
    for (i64 j = greater(first, i + 1); j < lesser(first + 8, count); ++j)
      byte |= (fabs(r[i * count + j]) >= least) << (j - first);
    bits[item] = byte;
  }
}
