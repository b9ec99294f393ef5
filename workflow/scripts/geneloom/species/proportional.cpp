// How nearly one profile is proportional to another, where it is present. For the host only.
#include "../kernels/functions.cuh"

// A sample with no counting noise weighs as if its log ratio had this variance.
constexpr f64 LEAST_VARIANCE = 0.15;
// Under this log ratio to its expectation, a profile counts as absent: 5 deviations of a core gene.
constexpr f64 ABSENT = -1.5;
// Where both profiles are under this share of their mean, stray reads blur their ratio.
constexpr f64 FAINT = 0.05;
// No one sample counts as further off than this.
constexpr f64 FURTHEST = 2;
constexpr f64 UNRELATED = 1e9;  // the variance of profiles that no sample relates

struct Proportionality {
  f64 variance;   // of the log ratio where the part is present, less its noise
  f64 log_ratio;  // its mean
  f64 support;    // the samples that say so, each counted by its precision
  f64 absent;     // the samples that lack the part, counted likewise
  f64 without;    // the share of the whole's reads that lie in those
};

// Fills in each sample's log ratio, and returns their mean where both profiles are plainly there.
INLINE f64 log_ratios(const f64* part, const f64* whole, i64 samples, f64 share, f64* ratios) {
  f64 sum = 0, weights = 0;
  for (i64 at = 0; at < samples; ++at) {
    if (!(part[at] + whole[at] > 0)) continue;
    // Each gains its share of one read, so that the ratio of two small counts is near the usual
    // one.
    ratios[at] = logarithm((part[at] + share) / (whole[at] + (1 - share)));
    f64 weight =
        part[at] >= 3 && whole[at] >= 3 ? 1 / (1 / part[at] + 1 / whole[at] + LEAST_VARIANCE) : 0;
    sum += weight * ratios[at], weights += weight;
  }
  return weights > 0 ? sum / weights : logarithm(share / (1 - share));
}

// The fit around a guess at the log ratio, with a better guess.
INLINE Proportionality around(f64 guess, const f64* part, const f64* whole, i64 samples,
                              const f64* ratios, f64 noise, f64 faint) {
  f64 scale = exponential(guess), shift = 0, squares = 0, support = 0, absent = 0, without = 0,
      all = 0;
  for (i64 at = 0; at < samples; ++at) {
    all += whole[at];
    f64 reads =
        (part[at] + whole[at]) * scale / (1 + scale) / (1 + scale);  // 1 / the counting variance
    if (reads < 2) {  // too few to miss, but a surplus would show
      reads = scale < 1 ? part[at] : whole[at];
      if (reads < 6) continue;
    }
    f64 variance = 1 / reads + noise, blur = faint / (part[at] + whole[at]);
    f64 weight = LEAST_VARIANCE / (variance + blur * blur + LEAST_VARIANCE);
    f64 off = lesser(ratios[at] - guess, FURTHEST);
    if (off < ABSENT)
      absent += weight, without += whole[at];
    else
      support += weight, shift += weight * off, squares += weight * (off * off - variance);
  }
  if (!(support > 0)) return {UNRELATED, guess, 0, absent, 0};
  shift /= support;
  return {squares / support - shift * shift, guess + shift, support, absent, without / all};
}

// Compares rows `parts[i]` and `wholes[i]` of `sums`, whose log ratios have the variance `noise[i]`
// even if they are of one genome. `scratch` has a row for each worker.
KERNEL(compare, const f64* sums, i64 samples, const i64* parts, const i64* wholes, const f64* noise,
       f64* scratch, Proportionality* found) {
  FOR_EACH(i) {
    const f64 *part = sums + parts[i] * samples, *whole = sums + wholes[i] * samples;
    f64 of_part = 0, of_whole = 0, *ratios = scratch + WORKER * samples;
    for (i64 at = 0; at < samples; ++at) of_part += part[at], of_whole += whole[at];
    found[i] = {UNRELATED, 0, 0, 0, 0};
    if (!(of_part > 1e-12 * of_whole && of_whole > 1e-12 * of_part)) continue;
    found[i].log_ratio = log_ratios(part, whole, samples, of_part / (of_part + of_whole), ratios);
    f64 faint = FAINT * (of_part + of_whole) / samples;
    for (i32 round = 0; round < 5; ++round)
      found[i] = around(found[i].log_ratio, part, whole, samples, ratios, noise[i], faint);
  }
}
