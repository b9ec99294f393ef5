// Sets of samples that are alike, and how far a row follows that likeness. For the host only.
#include "algebra.cuh"

// Communities under the constant Potts model (Traag et al., 2011), by local moves: each sample in
// turn joins the set in which its correlations, less `resolution` each, add up to most, or else
// stands alone. A set is known by the sum of its members' unit `profiles`.
//
// At the start `sums` and `sizes` are 0, and `labels` -1.
KERNEL(communities, const f64* profiles, i64 samples, i64 width, f64 resolution, i32 sweeps,
       f64* sums, i64* sizes, i64* labels) {
  FOR_EACH(only) {
    bool moved = true;
    for (i32 sweep = 0; sweep < sweeps && moved; ++sweep) {
      moved = false;
      for (i64 i = 0; i < samples; ++i) {
        const f64* profile = profiles + i * width;
        const i64 before = labels[i];
        if (before >= 0) add_multiple(sums + before * width, -1, profile, width), --sizes[before];
        i64 best = 0;
        while (sizes[best]) ++best;
        if (before >= 0 && !sizes[before]) best = before;
        f64 most = 0;
        for (i64 set = 0; set < samples; ++set) {
          if (!sizes[set]) continue;
          const f64 gain = dot(profile, sums + set * width, width) - resolution * (f64)sizes[set];
          if (gain > most) most = gain, best = set;
        }
        add_multiple(sums + best * width, 1, profile, width), ++sizes[best];
        labels[i] = best, moved |= best != before;
      }
    }
  }
}

// For each row, the weighted sum of its products over some pairs of samples.
KERNEL(autocovariances, const f64* rows, i64 width, const i64* first, const i64* second,
       const f64* weights, i64 pairs, f64* sums) {
  FOR_EACH(i) {
    const f64* row = rows + i * width;
    f64 sum = 0;
    for (i64 at = 0; at < pairs; ++at) sum += weights[at] * row[first[at]] * row[second[at]];
    sums[i] = sum;
  }
}
