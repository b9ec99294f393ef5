// Whether one group's depth has another's as its ceiling. For the host only.
//
// A strain's own genes are never deeper than its species' core genes, and are just as deep in each
// sample where that strain is alone. So the ratios of the two depths pile up at their highest
// value, near 1. Between two species, even correlated ones, the highest ratios thin out instead.
#include <algorithm>

#include "../kernels/functions.cuh"

constexpr f32 LEAST_READS = 20;  // a sample counts if the smaller group would have these
// Widths of the window that holds the pile, in natural logarithms of the ratio.
constexpr f64 WIDTHS[] = {0.1, 0.2, 0.35, 0.5};
constexpr f64 MOST_OFFSET = 0.6;   // of the pile's mean from 0: genes differ in length
constexpr f32 WIDEST_RATIO = 2.5;  // no ratio of a pile is further from 1
constexpr i64 LEAST_PILE = 4, PILE_PER_OUTLIER = 8;
constexpr f64 NULL_TAIL = 0.7;  // the mean excess of two species' log ratios over any high value
constexpr f64 MISSING = 2;      // this far under the ceiling, a sample lacks the group

struct Ceiling {
  f32 evidence;  // minus the natural logarithm of the pile's chance between two species; or 0
  f32 missing;   // the share of the samples that lack the group
};

// The best window over `ratios`, which are falling logarithms.
INLINE Ceiling best_pile(const f64* ratios, i64 count) {
  f64 best = 0, level = 0;
  for (f64 width : WIDTHS) {
    f64 stays = -width / NULL_TAIL, falls_inside = logarithm(1 - exponential(stays));
    for (i64 above = 0; above * PILE_PER_OUTLIER < count; ++above) {
      i64 end = above, below = 0;
      f64 sum = 0;
      while (end < count && ratios[end] >= ratios[above] - width) sum += ratios[end++];
      while (end + below < count && ratios[end + below] >= ratios[above] - 2 * width) ++below;
      i64 inside = end - above;
      if (inside < greater(LEAST_PILE, above * PILE_PER_OUTLIER) || below > inside) continue;
      if (__builtin_fabs(sum / inside) > MOST_OFFSET) continue;
      // Binomial, less one ratio that only places the window.
      f64 evidence = -(inside - 1) * falls_inside - above * stays;
      for (i64 n = 1; n <= above; ++n) evidence -= logarithm((f64)(inside + n) / n);
      if (evidence > best) best = evidence, level = sum / inside;
    }
  }
  i64 missing = 0;
  for (i64 at = 0; at < count; ++at) missing += ratios[at] < level - MISSING;
  return {(f32)best, (f32)missing / count};
}

// `depths` are the mean reads of a group's core genes, by group and sample, and `genes` counts
// those. Item i compares group `first + i / groups` with the ceiling `i % groups`. `scratch` has a
// row of samples for each worker.
KERNEL(ceilings, const f32* depths, const i64* genes, i64 groups, i64 samples, i64 first,
       f64* scratch, Ceiling* found) {
  FOR_EACH(i) {
    i64 part = first + i / groups, whole = i % groups;
    const f32 *own = depths + part * samples, *top = depths + whole * samples;
    f32 least = LEAST_READS / lesser(genes[part], genes[whole]);
    i32 near = 0, over = 0;
    for (i64 at = 0; at < samples; ++at) {
      bool counts = greater(own[at], top[at]) >= least, high = own[at] > WIDEST_RATIO * top[at];
      over += counts & high;
      near += counts & !high & (WIDEST_RATIO * own[at] >= top[at]);
    }
    found[i] = {0, 0};
    if (part == whole || near < greater(LEAST_PILE, over * PILE_PER_OUTLIER)) continue;

    f64 *ratios = scratch + WORKER * samples, half_read = 0.5 / genes[part];
    i64 count = 0;
    for (i64 at = 0; at < samples; ++at) {
      if (greater(own[at], top[at]) < least) continue;
      ratios[count++] = logarithm((own[at] + half_read) / (top[at] + half_read));
    }
    std::sort(ratios, ratios + count, [](f64 a, f64 b) { return a > b; });
    found[i] = best_pile(ratios, count);
  }
}
