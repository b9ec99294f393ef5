// The null distribution of a correlation that is summed over strata.
//
// Two features that vary in the same few strata have few samples in common, whatever the table's
// size. Permuting the samples within each stratum (a class) gives their correlation a variance
// that is a sum over the classes, of one factor for each feature.
#pragma once
#include "../kernels/functions.cuh"

// The factors, classes by features. With no classes, all samples are alike.
struct Moments {
  const f32* second;
  i64 classes;
  i64 features;
  f64 most_freedom;  // of Fisher's test at level 0, for a pair that varies alike in all samples

  INLINE f64 variance(i64 x, i64 y) const {
    f64 sum = 0;
    for (i64 at = 0; at < classes * features; at += features)
      sum += (f64)second[at + x] * (f64)second[at + y];
    return sum;
  }

  // A correlation of n samples has the variance 1 / (n - 1), and its test the freedom n - 3.
  INLINE f64 freedom(i64 x, i64 y) const {
    return lesser(most_freedom, greater(0.0, 1 / greater(variance(x, y), 1e-300) - 2));
  }

  // The |r| that would be as significant with the most freedom. It is at most the pair's own; once
  // it is known to be under `least`, any value under that may come back.
  INLINE f64 equivalent(f64 r, i64 x, i64 y, f64 least) const {
    const f64 size = fabs(r);
    if (!classes || size < least) return size;
    const f64 own = freedom(x, y);
    if (r * r * own < least * least * most_freedom * (1 - r * r)) return 0;
    return lesser(size, r_at(fisher_z(r, own), most_freedom));
  }
};
