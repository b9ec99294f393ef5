// How widely genes scatter around their profile. For the host only.
#include "counts.cuh"

// For each of the `listed` genes, with its row of `shares`: the weighted sum of its squared errors
// less their Poisson part, and that of its squared expectations. Their ratio is its overdispersion.
KERNEL(overdispersion, CountBlock block, const i64* reads, const i64* listed, const i32* groups,
       const f64* shares, i64 samples, f64* sums) {
  FOR_EACH(i) {
    const f64* share = shares + groups[i] * samples;
    Row row = block.row(listed[i]);
    f64 errors = 0, squares = 0;
    for (i32 sample = 0, at = 0; sample < samples; ++sample) {
      f64 count =
          at < row.size && sample_of(row.entries[at]) == sample ? count_of(row.entries[at++]) : 0;
      f64 mean = reads[listed[i]] * share[sample],
          weight = 1 / ((1 + 0.3 * mean) * (1 + 0.3 * mean));
      // Stray reads count as three standard deviations of a geometric distribution.
      errors +=
          weight * (lesser((count - mean) * (count - mean), 9 * mean * (1 + mean) + 4) - count);
      squares += weight * mean * mean;
    }
    sums[2 * i] = errors, sums[2 * i + 1] = squares;
  }
}
