// Facts about a sparse table, summed in the order of its rows. For the host only.
#include "../formats/tables/table.cuh"
#include "../kernels/functions.cuh"

// As abundance.matrix.Margins.
struct SampleFacts {
  f64* totals;
  f64* least;
  i64* positive;
  i64* negative;
  i64* whole;
};

// An item is `width` neighbouring columns.
KERNEL(sample_facts, SparseRows table, i64 rows, i32 width, SampleFacts facts) {
  FOR_EACH(item) {
    const i32 left = (i32)item * width;
    for (i64 row = 0; row < rows; ++row) {
      const i64 start = table.starts[row], end = table.starts[row + 1];
      i64 at = start + upper_bound(table.columns + start, end - start, left - 1);
      for (; at < end && table.columns[at] < left + width; ++at) {
        const i32 column = table.columns[at];
        const f64 value = table.values[at];
        facts.totals[column] += value;
        facts.negative[column] += value < 0;
        if (value <= 0) continue;
        facts.least[column] = lesser(facts.least[column], value);
        facts.positive[column] += 1;
        facts.whole[column] += value == __builtin_rint(value);
      }
    }
  }
}

// For each row, its values in the `chosen` columns.
KERNEL(count_present, SparseRows table, const bool* chosen, i64* present) {
  FOR_EACH(i) {
    present[i] = 0;
    for (i64 at = table.starts[i]; at < table.starts[i + 1]; ++at)
      present[i] += chosen[table.columns[at]];
  }
}
