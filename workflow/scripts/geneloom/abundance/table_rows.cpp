// From the counts of each sample to the rows of the abundance tables. For the host only.
#include "../kernels/portable.cuh"

constexpr f64 ONE = 1 << 20;  // as in sample_counts.py

// Samples end to end: sample s has the entries from starts[s] to starts[s + 1], by rising row.
struct Samples {
  const i64* starts;
  const u32* rows;
  const u64* counts;
  const u64* aligned_bases;
  const u32* covered_bases;
  const f64* per_kilobase_sums;
  i32 size;
};

struct Measures {
  f64* counts;
  f64* per_kilobase;
  f64* tpm;
  f64* depth;
  f64* covered;
};

INLINE f64 per_kilobase(u64 count, i64 length) { return length ? count / ONE * 1000 / length : 0; }
INLINE f64 rounded(f64 value, f64 scale) { return __builtin_floor(value * scale + 0.5) / scale; }

// One item: adds a sample's entries to those of each row, and sums its counts per kilobase in row
// order. The sum is -1 if the rows do not rise within the catalogue.
KERNEL(tally, const u32* rows, const u64* counts, i64 entries, const i64* lengths,
       i64 catalogue_size, i32* entries_of_row, f64* sum) {
  FOR_EACH(item) {
    f64 total = 0;
    i64 at = 0;
    for (; at < entries && rows[at] < catalogue_size && (!at || rows[at - 1] < rows[at]); ++at) {
      atomic_add(entries_of_row + rows[at], 1);
      total += per_kilobase(counts[at], lengths[rows[at]]);
    }
    *sum = at == entries ? total : -1;
  }
}

// Item i is the `step` rows from first_row + i * step on. `next` starts as each row's first place
// in `columns` and in the measures, which get its entries by rising sample, rounded as printed.
KERNEL(turn, Samples samples, const i64* lengths, i64 first_row, i64 step, i64* next, i32* columns,
       Measures measures) {
  FOR_EACH(item) {
    i64 begin = first_row + item * step;
    for (i32 sample = 0; sample < samples.size; ++sample) {
      i64 at = samples.starts[sample], end = samples.starts[sample + 1];
      if (begin) at += upper_bound(samples.rows + at, end - at, (u32)(begin - 1));
      f64 sum = samples.per_kilobase_sums[sample];
      for (; at < end && samples.rows[at] < begin + step; ++at) {
        i64 length = lengths[samples.rows[at]], to = next[samples.rows[at] - first_row]++;
        f64 rate = per_kilobase(samples.counts[at], length);
        columns[to] = sample;
        measures.counts[to] = rounded(samples.counts[at] / ONE, 1e2);
        measures.per_kilobase[to] = rounded(rate, 1e4);
        measures.tpm[to] = sum ? rounded(rate / sum * 1e6, 1e4) : 0;
        measures.depth[to] = length ? rounded(samples.aligned_bases[at] / ONE / length, 1e4) : 0;
        measures.covered[to] = length ? rounded(samples.covered_bases[at] / (f64)length, 1e4) : 0;
      }
    }
  }
}
