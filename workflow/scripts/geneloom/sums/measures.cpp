// A sample's counts, added up by group. For the host only.
#include "membership.cuh"
#include "sample.cuh"

// One item. `counts` and `lengths` are by group + 1.
KERNEL(add_up_markers, Membership membership, i64 genes, i64* counts, i64* lengths) {
  FOR_EACH(item) {
    for (i64 gene = 0, pair = 0; gene < genes; ++gene) {
      bool is_marker = membership.is_marker(gene);
      membership.each_group(gene, pair, [&](i64 group) {
        counts[group + 1] += is_marker, lengths[group + 1] += is_marker * membership.lengths[gene];
      });
    }
  }
}

// By row.
struct Sums {
  u64* counts;
  f64* rates;
  f64* summed_depths;
  u64* marker_bases;  // aligned
  u64* covered_bases;
};

// One item, so that the fractions are added in the order of the genes. `row_of` is by group + 1.
KERNEL(add_up, Sample sample, i64 entries, Membership membership, const i64* row_of, Sums sums) {
  FOR_EACH(item) {
    for (i64 at = 0, pair = 0; at < entries; ++at) {
      u32 gene = sample.rows[at];
      f64 rate = per_kilobase(sample.counts[at], membership.lengths[gene]);
      f64 depth = depth_of(sample.aligned_bases[at], membership.lengths[gene]);
      membership.each_group(gene, pair, [&](i64 group) {
        i64 row = row_of[group + 1];
        sums.counts[row] += sample.counts[at];
        sums.rates[row] += rate;
        sums.summed_depths[row] += depth;
        if (!membership.is_marker(gene)) return;
        sums.marker_bases[row] += sample.aligned_bases[at];
        sums.covered_bases[row] += sample.covered_bases[at];
      });
    }
  }
}
