// A sample's counts, added up by group. For the host only.
#include "../abundance/measures.cuh"

struct Sample {
  const u32* rows;
  const u64* counts;
  const u64* aligned_bases;
  const u32* covered_bases;
};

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
  u64* aligned_bases;
  u64* summed_covered_bases;
};

// One item, so that the rates are added in the order of the rows.
KERNEL(add_up, Sample sample, i64 entries, const i64* lengths, Membership membership, Sums sums) {
  FOR_EACH(item) {
    for (i64 at = 0; at < entries; ++at) {
      u32 gene = sample.rows[at];
      f64 rate = per_kilobase(sample.counts[at], lengths[gene]);
      for (i64 pair = membership.first[gene]; pair < membership.first[gene + 1]; ++pair) {
        i64 group = membership.groups[pair];
        sums.counts[group] += sample.counts[at];
        sums.rates[group] += rate;
        if (!membership.markers[gene]) continue;
        sums.aligned_bases[group] += sample.aligned_bases[at];
        sums.summed_covered_bases[group] += sample.covered_bases[at];
      }
    }
  }
}
