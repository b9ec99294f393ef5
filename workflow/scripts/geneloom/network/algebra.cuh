// Operations on rows that give the same bits with any vector width. For the host only.
#pragma once
#include "../kernels/functions.cuh"

INLINE f64 dot(const f64* a, const f64* b, i64 width) {
  constexpr i64 STRANDS = 16;
  f64 strands[STRANDS] = {}, sum = 0;
  i64 first = 0;
  for (; first + STRANDS <= width; first += STRANDS)
    for (i64 at = 0; at < STRANDS; ++at) strands[at] += a[first + at] * b[first + at];
  for (; first < width; ++first) sum += a[first] * b[first];
  for (const f64 strand : strands) sum += strand;
  return sum;
}

INLINE void add_multiple(f64* __restrict__ row, f64 factor, const f64* __restrict__ other,
                         i64 width) {
  for (i64 at = 0; at < width; ++at) row[at] += factor * other[at];
}

// Takes the first `count` orthonormal rows of `basis` out of `row`, and gives it the length 1. If
// they explain all of it, it becomes 0.
INLINE void make_orthonormal(f64* row, const f64* basis, i64 count, i64 width) {
  const f64 whole = dot(row, row, width);
  for (const f64* other = basis; other < basis + count * width; other += width)
    add_multiple(row, -dot(row, other, width), other, width);
  const f64 left = dot(row, row, width), scale = left > 1e-14 * whole ? 1 / sqrt(left) : 0;
  for (i64 at = 0; at < width; ++at) row[at] *= scale;
}
