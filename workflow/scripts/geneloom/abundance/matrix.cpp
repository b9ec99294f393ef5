// Sums and logarithms over a table, features by samples, in a fixed order. For the host only.
#include "../kernels/functions.cuh"
#include "subset.cuh"

constexpr i64 COLUMNS_AT_ONCE = 32;

// Facts by sample, brought up to date with each block of rows.
struct Margins {
  f64* totals;
  f64* least;  // above 0
  i64* positive;
  i64* negative;
  i64* whole;  // of the positive values
};

KERNEL(margins, const f64* values, i64 rows, i64 columns, Margins facts) {
  FOR_EACH(item) {
    i64 left = item * COLUMNS_AT_ONCE, count = lesser(COLUMNS_AT_ONCE, columns - left);
    f64 totals[COLUMNS_AT_ONCE], least[COLUMNS_AT_ONCE];
    i64 positive[COLUMNS_AT_ONCE] = {}, negative[COLUMNS_AT_ONCE] = {}, whole[COLUMNS_AT_ONCE] = {};
    for (i64 at = 0; at < count; ++at) totals[at] = facts.totals[left + at], least[at] = facts.least[left + at];
    for (i64 row = 0; row < rows; ++row)
      for (i64 at = 0; at < count; ++at) {
        f64 value = values[row * columns + left + at];
        totals[at] += value, least[at] = lesser(least[at], value > 0 ? value : least[at]);
        positive[at] += value > 0, negative[at] += value < 0;
        whole[at] += (value > 0) & (value == __builtin_rint(value));
      }
    for (i64 at = 0, column = left; at < count; ++at, ++column) {
      facts.totals[column] = totals[at], facts.least[column] = least[at];
      facts.positive[column] += positive[at], facts.negative[column] += negative[at], facts.whole[column] += whole[at];
    }
  }
}

// For each row: its values other than 0, whether they all are equal, and its mean share of `totals`.
KERNEL(describe, const f64* values, i64 columns, const f64* totals, i64* present, bool* constant, f64* share) {
  FOR_EACH(i) {
    const f64* row = values + i * columns;
    i64 seen = 0, others = 0;
    f64 sum = 0;
    for (i64 at = 0; at < columns; ++at) {
      seen += row[at] != 0, others += row[at] != row[0];
      sum += totals[at] > 0 ? row[at] / totals[at] : 0;
    }
    present[i] = seen, constant[i] = !others, share[i] = sum / columns;
  }
}

// The logarithm of each value plus its sample's pseudocount, in place.
KERNEL(take_logs, f64* values, i64 columns, const f64* pseudocounts) {
  FOR_EACH(i) {
    f64* row = values + i * columns;
    for (i64 at = 0; at < columns; ++at) row[at] = logarithm(row[at] + pseudocounts[at]);
  }
}

// Counts each row's values other than 0 or, given `starts`, lists them.
KERNEL(pack, const f64* values, i64 width, i64* counts, const i64* starts, i32* columns, f64* packed) {
  FOR_EACH(i) {
    const f64* row = values + i * width;
    i64 count = 0;
    if (!starts)
      for (i64 at = 0; at < width; ++at) count += row[at] != 0;
    else
      for (i64 at = 0; count < counts[i]; count += row[at++] != 0)
        columns[starts[i] + count] = at, packed[starts[i] + count] = row[at];
    counts[i] = count;
  }
}

KERNEL(summed_shares, SampleSubset table, f64* sums) {
  FOR_EACH(i) {
    f64 sum = 0;
    table.each(i, [&](i32 to, f64 value) { sum += value / table.totals[to]; });
    sums[i] = sum;
  }
}

// Adds members[first[i]] to members[first[i + 1] - 1] into row i of `sums`.
KERNEL(sum_groups, SampleSubset table, const i64* members, const i64* first, f64* sums) {
  FOR_EACH(i) {
    for (i64 at = first[i]; at < first[i + 1]; ++at)
      table.each(members[at], [&](i32 to, f64 value) { sums[i * table.width + to] += value; });
  }
}
