// From the counts of each sample to the rows of the abundance tables. For the host only.
#include "measures.cuh"

// Samples end to end: sample s has the entries from starts[s] to starts[s + 1], by rising row.
// Genes have `aligned_bases` and `covered_bases`. Groups have the four measures after those instead.
struct Samples {
  const i64* starts;
  const u32* rows;
  const u64* counts;
  const u64* aligned_bases;
  const u32* covered_bases;
  const f64* rates;
  const f64* summed_depths;
  const f64* depths;
  const f64* covered;
  const f64* total_depths;
  const u64* cutoffs;
  i32 size;

  INLINE Amounts amounts(i64 at, i64 length) const {
    if (rates) return {counts[at], rates[at], summed_depths[at], depths[at], covered[at]};
    f64 depth = depth_of(aligned_bases[at], length);
    return {counts[at], per_kilobase(counts[at], length), depth, depth,
            length ? covered_bases[at] / (f64)length : 0};
  }
};

// One item: sums a sample's depths in row order. The sum is -1 if the rows do not
// rise within the catalogue.
KERNEL(total_depth, const u32* rows, const u64* aligned_bases, i64 entries, const i64* lengths,
       i64 catalogue_size, f64* sum) {
  FOR_EACH(item) {
    f64 total = 0;
    i64 at = 0;
    for (; at < entries && rows[at] < catalogue_size && (!at || rows[at - 1] < rows[at]); ++at)
      total += depth_of(aligned_bases[at], lengths[rows[at]]);
    *sum = at == entries ? total : -1;
  }
}

// One item: adds a sample's entries to those of each row, and lists the rounding keys of its counts
// that are not whole. `found` gets their number, and the sum of their remainders.
KERNEL(tally, const u32* rows, const u64* counts, i64 entries, i32* entries_of_row, u64* keys,
       u64* found) {
  FOR_EACH(item) {
    u64 size = 0, sum = 0;
    for (i64 at = 0; at < entries; ++at) {
      atomic_add(entries_of_row + rows[at], 1);
      keys[size] = rounding_key(counts[at], rows[at]);
      size += remainder_of(counts[at]) != 0;
      sum += remainder_of(counts[at]);
    }
    found[0] = size;
    found[1] = sum;
  }
}

KERNEL(whole_counts, const u32* rows, const u64* counts, u64 cutoff, u64* whole) {
  FOR_EACH(at) whole[at] = whole_count(counts[at], rows[at], cutoff);
}

// Item i is the `step` rows from first_row + i * step on, up to end_row. `next` starts as each
// row's first place in `columns` and in the measures, which get its entries by rising sample.
KERNEL(turn, Samples samples, const i64* lengths, i64 first_row, i64 end_row, i64 step, i64* next,
       i32* columns, Measures measures) {
  FOR_EACH(item) {
    i64 begin = first_row + item * step, stop = lesser(begin + step, end_row);
    for (i32 sample = 0; sample < samples.size; ++sample) {
      i64 at = samples.starts[sample], end = samples.starts[sample + 1];
      if (begin) at += upper_bound(samples.rows + at, end - at, (u32)(begin - 1));
      Totals totals{samples.total_depths[sample], samples.cutoffs[sample]};
      for (; at < end && samples.rows[at] < stop; ++at) {
        u32 row = samples.rows[at];
        i64 to = next[row - first_row]++;
        columns[to] = sample;
        measures.put(to, samples.amounts(at, lengths[row]), row, totals);
      }
    }
  }
}
