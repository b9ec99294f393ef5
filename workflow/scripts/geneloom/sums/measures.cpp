// A sample's counts, added up by group. For the host only.
#include "sample.cuh"

// As labels.membership.Groups. Only markers give depth and coverage.
struct Membership {
  const i64* of_gene;  // its first group, or -1
  const i64* further;  // pairs of a gene and another group of it, by rising gene
  i64 further_count;
  const bool* markers;  // null if all genes are
  const i64* row_of;    // by group + 1: its row in the sums

  INLINE bool is_marker(i64 gene) const { return !markers || markers[gene] || of_gene[gene] < 0; }

  // Genes must come in rising order. `pair` starts at 0, and keeps the place in `further`.
  template <class Visit> INLINE void each_row(i64 gene, i64& pair, Visit visit) const {
    visit(row_of[of_gene[gene] + 1]);
    for (; pair < further_count && further[2 * pair] <= gene; ++pair)
      if (further[2 * pair] == gene) visit(row_of[further[2 * pair + 1] + 1]);
  }
};

// One item.
KERNEL(marker_lengths, const i64* lengths, i64 genes, Membership membership, i64* sums) {
  FOR_EACH(item) {
    for (i64 gene = 0, pair = 0; gene < genes; ++gene) {
      i64 length = membership.is_marker(gene) ? lengths[gene] : 0;
      membership.each_row(gene, pair, [&](i64 row) { sums[row] += length; });
    }
  }
}

// By group.
struct Sums {
  u64* counts;
  f64* rates;
  f64* summed_depths;
  u64* marker_bases;  // aligned
  u64* covered_bases;
};

// One item, so that the fractions are added in the order of the rows.
KERNEL(add_up, Sample sample, i64 entries, const i64* lengths, Membership membership, Sums sums) {
  FOR_EACH(item) {
    for (i64 at = 0, pair = 0; at < entries; ++at) {
      u32 gene = sample.rows[at];
      f64 rate = per_kilobase(sample.counts[at], lengths[gene]);
      f64 depth = depth_of(sample.aligned_bases[at], lengths[gene]);
      membership.each_row(gene, pair, [&](i64 group) {
        sums.counts[group] += sample.counts[at];
        sums.rates[group] += rate;
        sums.summed_depths[group] += depth;
        if (!membership.is_marker(gene)) return;
        sums.marker_bases[group] += sample.aligned_bases[at];
        sums.covered_bases[group] += sample.covered_bases[at];
      });
    }
  }
}
