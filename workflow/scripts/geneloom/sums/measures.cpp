// A sample's counts, added up by group. For the host only.
#include "sample.cuh"

// Gene g is in groups[first[g]] up to groups[first[g + 1]]. Only markers give depth and coverage.
struct Membership {
  const i64* first;
  const i64* groups;
  const u8* markers;
};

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
    for (i64 at = 0; at < entries; ++at) {
      u32 gene = sample.rows[at];
      f64 rate = per_kilobase(sample.counts[at], lengths[gene]);
      f64 depth = depth_of(sample.aligned_bases[at], lengths[gene]);
      for (i64 pair = membership.first[gene]; pair < membership.first[gene + 1]; ++pair) {
        i64 group = membership.groups[pair];
        sums.counts[group] += sample.counts[at];
        sums.rates[group] += rate;
        sums.summed_depths[group] += depth;
        if (!membership.markers[gene]) continue;
        sums.marker_bases[group] += sample.aligned_bases[at];
        sums.covered_bases[group] += sample.covered_bases[at];
      }
    }
  }
}
