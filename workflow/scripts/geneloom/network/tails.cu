// The tail of a correlation between two rows of any shapes, by the saddlepoint approximation.
//
// Under the null, one row's values in each class of samples are paired at random with the other's.
// Here they are drawn with replacement, so that the cumulant generating function of the sum of
// products is a sum over the first row's values. The result is Barndorff-Nielsen's r*, a z-score.
#include "quick_exponential.cuh"

constexpr i32 POINTS = 16, MOST_STEPS = 20;

// A row's values in one class, centred, and condensed to a few points that keep their variance.
// Unused points are 0 and come last.
struct Shape {
  f32 values[POINTS];
  f32 counts[POINTS];
};

// The samples are listed class by class.
struct Classes {
  const i64* samples;
  const i64* starts;
  i64 count;
};

// An item is a class of a row. The points are the means of equally wide bins, so outliers stay
// single.
KERNEL(condense, const f64* rows, i64 width, Classes classes, Shape* shapes) {
  FOR_EACH(item) {
    const f64* row = rows + item / classes.count * width;
    const i64* own = classes.samples + classes.starts[item % classes.count];
    const i64 size =
        classes.starts[item % classes.count + 1] - classes.starts[item % classes.count];
    f64 low = row[own[0]], high = low, mean = 0;
    for (i64 at = 0; at < size; ++at)
      low = lesser(low, row[own[at]]), high = greater(high, row[own[at]]), mean += row[own[at]];
    mean /= (f64)size;
    f64 sums[POINTS] = {}, counts[POINTS] = {}, squares = 0, kept = 0;
    for (i64 at = 0; at < size && high - low > 1e-12; ++at) {
      const f64 value = row[own[at]];
      const i32 bin = lesser(POINTS - 1, (i32)((value - low) / (high - low) * POINTS));
      sums[bin] += value - mean, counts[bin] += 1, squares += (value - mean) * (value - mean);
    }
    for (i32 bin = 0; bin < POINTS; ++bin)
      kept += sums[bin] * sums[bin] / greater(counts[bin], 1.0);
    // Permutations have size / (size - 1) times the variance of draws; each row gives its share.
    const f64 scale = kept > 0 ? sqrt(squares / kept * sqrt((f64)size / (f64)(size - 1))) : 0;
    Shape shape{};
    for (i32 bin = 0, used = 0; bin < POINTS; ++bin)
      if (counts[bin] > 0) {
        shape.values[used] = (f32)(sums[bin] / counts[bin] * scale);
        shape.counts[used++] = (f32)counts[bin];
      }
    shapes[item] = shape;
  }
}

// The generating function at some t, and its first two derivatives.
struct Cumulants {
  f64 value = 0, mean = 0, variance = 0;

  INLINE void add(const Shape& fixed, const Shape& drawn, f64 t, bool with_value) {
    if (fixed.counts[0] == 0 || drawn.counts[0] == 0) return;
    i32 points = 0;
    f64 size = 0;
    for (; points < POINTS && drawn.counts[points] > 0; ++points) size += drawn.counts[points];
    f64 slope[POINTS], top[POINTS], total[POINTS] = {}, first[POINTS] = {}, second[POINTS] = {};
    UNROLL
    for (i32 i = 0; i < POINTS; ++i) {
      slope[i] = t * fixed.values[i];
      top[i] = greater(slope[i] * drawn.values[0], slope[i] * drawn.values[points - 1]);
    }
    for (i32 j = 0; j < points; ++j) {
      const f64 y = drawn.values[j], share = drawn.counts[j] / size;
      for (i32 i = 0; i < POINTS; ++i) {
        const f64 power = slope[i] * y - top[i] + 600;  // held above 0 with no branch
        const f64 term = share * quick_exponential((power + fabs(power)) / 2 - 600);
        total[i] += term, first[i] += term * y, second[i] += term * y * y;
      }
    }
    for (i32 i = 0; i < POINTS && fixed.counts[i] > 0; ++i) {
      const f64 x = fixed.values[i], count = fixed.counts[i], expected = first[i] / total[i];
      mean += count * x * expected;
      variance += count * x * x * (second[i] / total[i] - expected * expected);
      if (with_value) value += count * (top[i] + logarithm(total[i]));
    }
  }
};

INLINE Cumulants cumulants(const Shape* fixed, const Shape* drawn, i64 classes, f64 t, bool whole) {
  Cumulants sums;
  for (i64 at = 0; at < classes; ++at) sums.add(fixed[at], drawn[at], t, whole);
  return sums;
}

// The z-score of a sum of products as far out as `sum`, on its side.
INLINE f64 saddlepoint_z(const Shape* fixed, const Shape* drawn, i64 classes, f64 sum) {
  const f64 sign = sum < 0 ? -1 : 1, wanted = fabs(sum);
  const f64 variance = cumulants(fixed, drawn, classes, 0, false).variance;
  if (!(variance > 0)) return 0;
  if (wanted * wanted < 0.01 * variance) return wanted / sqrt(variance);
  // Newton's method, with bisection wherever it leaves the bracket.
  f64 low = 0, high = 1e300, t = wanted / variance;
  for (i32 step = 0; step < MOST_STEPS; ++step) {
    const Cumulants at = cumulants(fixed, drawn, classes, sign * t, false);
    const f64 excess = sign * at.mean - wanted;
    (excess > 0 ? high : low) = t;
    const f64 next = lesser(t - excess / greater(at.variance, 1e-300), 4 * t);
    const bool settled = fabs(next - t) < 1e-2 * t;
    t = next >= low && next <= high ? next : (low + lesser(high, 4 * t)) / 2;
    if (settled) break;
  }
  const Cumulants at = cumulants(fixed, drawn, classes, sign * t, true);
  const f64 w = sqrt(2 * greater(t * wanted - at.value, 1e-12));
  const f64 u = t * sqrt(greater(at.variance, 1e-300));
  // Near the largest possible sum, u goes to 0 and the correction fails.
  const f64 z = greater(0.0, w + greater(-0.5, lesser(logarithm(u / w) / w, 0.5)));
  return lesser(z, wanted / sqrt(variance));  // a tail lighter than the normal's earns nothing
}

// The two-sided p of each correlation `r` of two `rows`, of which the second is drawn.
KERNEL(tail_p, const i64* rows, const f64* r, const Shape* shapes, i64 classes, f64 freedom,
       f64* p) {
  FOR_EACH(i) {
    const Shape *fixed = shapes + rows[2 * i] * classes,
                *drawn = shapes + rows[2 * i + 1] * classes;
    const f64 z = saddlepoint_z(fixed, drawn, classes, r[i]);
    // Draws let a row's length vary, and permutations do not. For normal rows, that is the step
    // from r times the root of the freedom to Fisher's z.
    p[i] = two_sided_p(fisher_z(z / sqrt(freedom), freedom - 2));
  }
}

EXPORT_SIZE(Shape)
