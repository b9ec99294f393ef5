// Unit rows (skeleton/rows.cuh) within strata, and their moments (skeleton/strata.cuh). For the
// host only.
#include "../kernels/functions.cuh"

// A row's sum of squares, as a share of what it was, below which the covariates explain all of it.
constexpr f64 NOTHING_LEFT = 1e-12;
// One factor needs one sweep and a second to see it; crossed factors converge geometrically.
constexpr i32 MOST_SWEEPS = 200;
constexpr f64 SETTLED = 1e-14;

// Each factor takes a mean out of each of its levels, and each quantity a slope out of each block.
struct Design {
  i64 samples;
  const i64* block;
  const i64* level;  // factors by samples
  i64 factors;
  const f64* quantities;  // by samples; all 0 in a block where one adds nothing
  i64 slopes;
  i64 least_seen;  // of a block's samples, for a feature to count there
};

// A partition of the samples, and its second moments: classes by rows.
struct Classes {
  const i64* of_sample;
  i64 count;
  i64 rows;
  f32* second;
};

// One row on its way. No partition has more classes than there are samples, so each array has that
// many words.
constexpr i64 SCRATCH_ROWS = 6;
struct Row {
  const Design& design;
  i64 samples;
  f64* values;
  f64* used;     // 1 in the samples that count, or 0
  f64* freedom;  // each sample's share of the degrees of freedom
  f64* sums[4];

  INLINE Row(const Design& design, f64* values, f64* scratch)
      : design(design),
        samples(design.samples),
        values(values),
        used(scratch),
        freedom(used + samples),
        sums{used + 2 * samples, used + 3 * samples, used + 4 * samples, used + 5 * samples} {}

  template <class Term> INLINE const f64* tally(i32 into, const i64* classes, Term term) {
    for (i64 at = 0; at < samples; ++at) sums[into][at] = 0;
    for (i64 at = 0; at < samples; ++at) sums[into][classes[at]] += term(at);
    return sums[into];
  }

  INLINE const i64* levels(i64 factor) const { return design.level + factor * samples; }

  // Leaves out the blocks in which the feature is hardly seen, and the levels in which it never is.
  INLINE void choose_samples(const bool* seen) {
    for (i64 at = 0; at < samples; ++at) used[at] = 1;
    if (!seen) return;
    for (i64 factor = -1; factor < design.factors; ++factor) {
      const i64* classes = factor < 0 ? design.block : levels(factor);
      const f64 least = factor < 0 ? (f64)design.least_seen : 1;
      const f64* times = tally(0, classes, [&](i64 at) { return (f64)seen[at]; });
      for (i64 at = 0; at < samples; ++at) used[at] *= times[classes[at]] >= least;
    }
  }

  // Exact for one factor, and for balanced ones.
  INLINE void count_freedom() {
    for (i64 at = 0; at < samples; ++at) freedom[at] = used[at];
    for (i64 factor = 0; factor < design.factors; ++factor) {
      const f64* size = tally(0, levels(factor), [&](i64 at) { return used[at]; });
      for (i64 at = 0; at < samples; ++at)
        freedom[at] *= 1 - 1 / greater(1.0, size[levels(factor)[at]]);
    }
    for (i64 slope = 0; slope < design.slopes; ++slope) {
      const f64* quantity = design.quantities + slope * samples;
      const f64* varies =
          tally(0, design.block, [&](i64 at) { return fabs(quantity[at]) * used[at]; });
      const f64* had = tally(1, design.block, [&](i64 at) { return freedom[at]; });
      for (i64 at = 0; at < samples; ++at)
        if (varies[design.block[at]] > 0)
          freedom[at] *= 1 - 1 / greater(1.0, had[design.block[at]]);
    }
    for (i64 at = 0; at < samples; ++at) used[at] = freedom[at] > 1e-9;
  }

  // Takes a multiple of `along` out of each class, and returns the sum of squares that went.
  template <class Along> INLINE f64 project(const i64* classes, Along along) {
    const f64* products = tally(0, classes, [&](i64 at) { return along(at) * values[at]; });
    const f64* squares = tally(1, classes, [&](i64 at) { return along(at) * along(at); });
    f64 gone = 0;
    for (i64 at = 0; at < samples; ++at) {
      const f64 part = along(at) * products[classes[at]] / greater(squares[classes[at]], 1e-300);
      values[at] -= part, gone += part * part;
    }
    return gone;
  }

  INLINE f64 sum_of_squares() const {
    f64 sum = 0;
    for (i64 at = 0; at < samples; ++at) sum += values[at] * values[at];
    return sum;
  }

  // Least squares by backfitting. Returns the sum of squares at the start.
  INLINE f64 regress(const f64* given) {
    f64 largest = 0x1p-1000;
    for (i64 at = 0; at < samples; ++at) largest = greater(largest, fabs(given[at]));
    for (i64 at = 0; at < samples; ++at)
      values[at] = (given[at] / largest - given[0] / largest) * used[at];
    const f64 whole = sum_of_squares();
    for (i32 sweep = 0; sweep < MOST_SWEEPS; ++sweep) {
      f64 gone = 0;
      for (i64 factor = 0; factor < design.factors; ++factor)
        gone += project(levels(factor), [&](i64 at) { return used[at]; });
      for (i64 slope = 0; slope < design.slopes; ++slope)
        gone += project(design.block,
                        [&](i64 at) { return design.quantities[slope * samples + at] * used[at]; });
      const f64 left = sum_of_squares();
      if (gone <= SETTLED * left || left <= NOTHING_LEFT * whole) break;
    }
    return whole;
  }

  // Gives the row the length 1. A feature's variance in a block becomes the share of the block's
  // samples in which it is `seen`, since it is mostly noise where it is rare. Returns the degrees
  // of freedom of the blocks in which the row varies.
  INLINE f64 scale(f64 whole, const bool* seen) {
    const f64* times = tally(2, design.block, [&](i64 at) { return seen ? (f64)seen[at] : 0; });
    const f64* size = tally(3, design.block, [&](i64) { return 1.0; });
    const f64* squares = tally(0, design.block, [&](i64 at) { return values[at] * values[at]; });
    const f64* own = tally(1, design.block, [&](i64 at) { return freedom[at]; });
    f64 total = 0;
    for (i64 at = 0; at < samples; ++at) {
      const i64 block = design.block[at];
      if (squares[block] <= NOTHING_LEFT * whole)
        values[at] = freedom[at] = 0;
      else if (seen != nullptr)
        values[at] *= sqrt(own[block] / squares[block] * times[block] / size[block]);
      total += freedom[at];
    }
    const f64 factor = total > 0 ? 1 / sqrt(sum_of_squares()) : 0;
    for (i64 at = 0; at < samples; ++at) values[at] *= factor;
    return total;
  }

  INLINE void measure(const Classes& classes, i64 row) {
    const i64* of = classes.of_sample;
    const f64* squares = tally(0, of, [&](i64 at) { return values[at] * values[at]; });
    const f64* own = tally(1, of, [&](i64 at) { return freedom[at]; });
    for (i64 at = 0; at < classes.count; ++at)
      classes.second[at * classes.rows + row] =
          own[at] > 0 ? (f32)(squares[at] / sqrt(own[at])) : 0;
  }
};

// The first `features` rows are those of features, and `seen` says where each is. The others count
// in every sample, on their own scale.
struct Table {
  const f64* values;
  const bool* seen;
  i64 features;
};

// `rows` holds zeros, and `scratch` has SCRATCH_ROWS rows for each worker.
KERNEL(unit_rows, Table table, Design design, f64* scratch, i64 width, f64* rows, f64* freedom,
       Classes strata) {
  FOR_EACH(i) {
    const bool* seen = i < table.features ? table.seen + i * design.samples : nullptr;
    Row row(design, rows + i * width, scratch + WORKER * SCRATCH_ROWS * design.samples);
    row.choose_samples(seen);
    row.count_freedom();
    freedom[i] = row.scale(row.regress(table.values + i * design.samples), seen);
    row.measure(strata, i);
  }
}
