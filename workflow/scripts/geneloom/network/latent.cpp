// The Poisson log-normal model (Aitchison and Ho, 1989), fitted by Laplace's approximation. For the
// host only.
//
// The count of feature i in sample j is Poisson, with the log rate mean[i] + size[j] + a deviation.
// A feature's deviations are normal, with its own variance. `rates` holds each log rate's posterior
// mode so far, and every pass takes it one Newton step further.
#include "quick_exponential.cuh"

// Sums over samples run in this many strands, so that any vector width gives the same bits.
constexpr i64 STRANDS = 8;
// Bounds that keep a feature of pure counting noise, or of one huge count, finite.
constexpr f64 LEAST_VARIANCE = 0.05, MOST_VARIANCE = 100;

struct Prior {
  f64 mean;
  f64 variance;
};

// Held between -1 and 1, with no branch.
INLINE f64 bounded(f64 step) { return (fabs(step + 1) - fabs(step - 1)) / 2; }

// What a count says of its deviation.
struct Posterior {
  f64 deviation;    // its mean: the mode, with the first correction for the skew
  f64 reliability;  // the share of the prior's variance that the count removes
};

INLINE Posterior newton_step(f64 count, f64 expected, f64 precision, f64& rate) {
  const f64 reads = quick_exponential(rate), variance = 1 / (reads + precision),
            reliability = reads * variance;
  rate += bounded((count - reads - (rate - expected) * precision) * variance);
  return {rate - expected - reliability * variance / 2, reliability};
}

struct Sums {
  f64 deviation[STRANDS] = {}, square[STRANDS] = {}, reliability[STRANDS] = {};

  INLINE void add(i64 strand, f64 own_deviation, f64 own_reliability) {
    deviation[strand] += own_deviation;
    square[strand] += own_deviation * own_deviation;
    reliability[strand] += own_reliability;
  }

  // A step of Fisher's scoring for the mean, and of MacKay's fixed point for the variance.
  INLINE Prior updated(Prior prior) const {
    f64 first = 0, second = 0, known = 1e-9;
    for (i64 at = 0; at < STRANDS; ++at)
      first += deviation[at], second += square[at], known += reliability[at];
    const f64 step = bounded(first / known), variance = second / known - step * step;
    return {prior.mean + step, greater(LEAST_VARIANCE, lesser(variance, MOST_VARIANCE))};
  }
};

INLINE Prior first_guess(const f64* counts, const f64* sizes, i64 samples, f64* rates) {
  for (i64 at = 0; at < samples; ++at) rates[at] = logarithm(counts[at] + 0.5);
  f64 sum = 0, squares = 0;
  for (i64 at = 0; at < samples; ++at) {
    const f64 value = rates[at] - sizes[at];
    sum += value, squares += value * value;
  }
  const f64 mean = sum / (f64)samples;
  return {mean, greater(0.0, squares / (f64)samples - mean * mean) + 2 * LEAST_VARIANCE};
}

INLINE Sums pass(const f64* __restrict__ counts, const f64* __restrict__ sizes, i64 samples,
                 Prior prior, f64* __restrict__ rates) {
  constexpr i64 RUN = 32 * STRANDS;
  const f64 precision = 1 / prior.variance;
  Sums sums;
  for (i64 left = 0; left < samples; left += RUN) {
    f64 deviation[RUN], reliability[RUN];
    const i64 count = lesser(RUN, samples - left);
    for (i64 at = 0; at < count; ++at) {
      const Posterior cell = newton_step(counts[left + at], prior.mean + sizes[left + at],
                                         precision, rates[left + at]);
      deviation[at] = cell.deviation, reliability[at] = cell.reliability;
    }
    for (i64 at = count; at % STRANDS; ++at) deviation[at] = reliability[at] = 0;
    for (i64 first = 0; first < count; first += STRANDS)
      for (i64 at = 0; at < STRANDS; ++at)
        sums.add(at, deviation[first + at], reliability[first + at]);
  }
  return sums;
}

// The reference features, on which the size factors are fitted.
struct Fit {
  const f64* counts;
  i64 features;
  i64 samples;
  f64* sizes;
  f64* rates;
  f64* means;
  f64* variances;
};

KERNEL(improve_features, Fit fit, bool first) {
  FOR_EACH(i) {
    const f64* counts = fit.counts + i * fit.samples;
    f64* rates = fit.rates + i * fit.samples;
    Prior prior{fit.means[i], fit.variances[i]};
    if (first) prior = first_guess(counts, fit.sizes, fit.samples, rates);
    prior = pass(counts, fit.sizes, fit.samples, prior, rates).updated(prior);
    fit.means[i] = prior.mean, fit.variances[i] = prior.variance;
  }
}

// An item is `COLUMNS` neighbouring samples. A feature weighs by its precision, up to
// `most_weight`.
constexpr i64 COLUMNS = 64;
KERNEL(improve_sizes, Fit fit, f64 most_weight) {
  FOR_EACH(item) {
    const i64 left = item * COLUMNS, count = lesser(COLUMNS, fit.samples - left);
    f64 score[COLUMNS] = {}, information[COLUMNS] = {};
    const f64* __restrict__ sizes = fit.sizes + left;
    for (i64 i = 0; i < fit.features; ++i) {
      const f64* __restrict__ counts = fit.counts + i * fit.samples + left;
      f64* __restrict__ rates = fit.rates + i * fit.samples + left;
      const f64 mean = fit.means[i], precision = 1 / fit.variances[i],
                weight = lesser(precision, most_weight);
      for (i64 at = 0; at < count; ++at) {
        const Posterior cell = newton_step(counts[at], mean + sizes[at], precision, rates[at]);
        score[at] += weight * cell.deviation, information[at] += weight * cell.reliability;
      }
    }
    for (i64 at = 0; at < count; ++at)
      fit.sizes[left + at] += bounded(score[at] / (information[at] + 1e-9));
  }
}

// Replaces each row of counts by its deviations. `scratch` has a row for each worker.
KERNEL(deviations, f64* values, const f64* sizes, i64 samples, i32 passes, f64* scratch) {
  FOR_EACH(i) {
    f64 *counts = values + i * samples, *rates = scratch + WORKER * samples;
    Prior prior = first_guess(counts, sizes, samples, rates);
    for (i32 done = 0; done < passes; ++done)
      prior = pass(counts, sizes, samples, prior, rates).updated(prior);
    for (i64 at = 0; at < samples; ++at)
      counts[at] =
          newton_step(counts[at], prior.mean + sizes[at], 1 / prior.variance, rates[at]).deviation;
  }
}
