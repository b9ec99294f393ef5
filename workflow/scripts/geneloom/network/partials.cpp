// Partial correlations of single pairs of unit rows. For the host only.
#include "algebra.cuh"

INLINE void copy_row(f64* to, const f64* from, i64 width) {
  for (i64 at = 0; at < width; ++at) to[at] = from[at];
}

// The first `given` rows of `scratch` are conditioned on. The two after them get what is left of x
// and y, at length 1. Returns their correlation.
INLINE f64 partial(const f64* x, const f64* y, f64* scratch, i64 given, i64 width) {
  f64 *first = scratch + given * width, *second = first + width;
  copy_row(first, x, width), copy_row(second, y, width);
  for (i64 at = 0; at < given + 2; ++at)
    make_orthonormal(scratch + at * width, scratch, lesser(at, given), width);
  return greater(-1.0, lesser(dot(first, second, width), 1.0));
}

struct Pairs {
  const f64* units;
  i64 width;
  const i64* ends;  // two for each pair
  INLINE const f64* end(i64 pair, i64 side) const { return units + ends[2 * pair + side] * width; }
};

// Each factor's scores are a weighted sum of the reference rows.
struct Factors {
  const f64* scores;
  const f64* loadings;  // reference rows by factors
  i64 count;
  const f64* reference;
  const i64* place;  // of each node among the reference rows, or -1
};

// Given the factors' scores without the pair's own parts in them, which would pull it below 0.
// `scratch` has count + 2 rows for each worker.
KERNEL(given_factors, Pairs pairs, Factors factors, f64* scratch, f64* r) {
  FOR_EACH(i) {
    const i64 width = pairs.width, count = factors.count;
    f64* own = scratch + WORKER * (count + 2) * width;
    copy_row(own, factors.scores, count * width);
    for (i64 side = 0; side < 2; ++side) {
      const i64 row = factors.place[pairs.ends[2 * i + side]];
      for (i64 at = 0; at < count && row >= 0; ++at)
        add_multiple(own + at * width, -factors.loadings[row * count + at],
                     factors.reference + row * width, width);
    }
    r[i] = partial(pairs.end(i, 0), pairs.end(i, 1), own, count, width);
  }
}

// The samples are listed cluster by cluster.
struct Clusters {
  const i64* samples;
  const i64* starts;
  i64 count;
};

// Given up to `most` nodes each, padded with -1. Four numbers a pair: r, and then the sums over the
// clusters of aa, ab and bb, where a is a cluster's sum of xy, and b of (xx + yy) / 2. A cluster's
// influence on a correlation rho is a - rho b. `scratch` has most + 2 rows for each worker.
KERNEL(given_nodes, Pairs pairs, const i64* given, i64 most, Clusters clusters, f64* scratch,
       f64* out) {
  FOR_EACH(i) {
    const i64 width = pairs.width;
    f64 *own = scratch + WORKER * (most + 2) * width, *sums = out + 4 * i;
    i64 count = 0;
    for (; count < most && given[i * most + count] >= 0; ++count)
      copy_row(own + count * width, pairs.units + given[i * most + count] * width, width);
    sums[0] = partial(pairs.end(i, 0), pairs.end(i, 1), own, count, width);
    sums[1] = sums[2] = sums[3] = 0;
    const f64 *x = own + count * width, *y = x + width;
    for (i64 cluster = 0; cluster < clusters.count; ++cluster) {
      f64 a = 0, b = 0;
      for (i64 at = clusters.starts[cluster]; at < clusters.starts[cluster + 1]; ++at) {
        const i64 j = clusters.samples[at];
        a += x[j] * y[j], b += (x[j] * x[j] + y[j] * y[j]) / 2;
      }
      sums[1] += a * a, sums[2] += a * b, sums[3] += b * b;
    }
  }
}

KERNEL(correlations, Pairs pairs, f64* r) {
  FOR_EACH(i) r[i] = dot(pairs.end(i, 0), pairs.end(i, 1), pairs.width);
}

// The upper tail, which grows by one term for each two degrees of freedom.
KERNEL(chi_square_p, const f64* statistics, const i64* freedom, f64* p) {
  FOR_EACH(i) {
    const f64 x = lesser(statistics[i], 2000.0), decay = exponential(-x / 2);
    const bool odd = freedom[i] % 2;
    f64 tail = odd ? two_sided_p(sqrt(x)) : 0;
    f64 term = odd ? 0.7978845608028654 * sqrt(x) * decay : decay;
    for (i64 known = odd; known < freedom[i]; known += 2)
      tail += term, term *= x / (f64)(known + 2);
    p[i] = lesser(tail, 1.0);
  }
}
