// A genome's depth in one sample, from its markers. For the host only.
//
// It is that of the markers laid end to end, but for outliers: those that a relative or a plasmid's
// other host makes far deeper than the rest, and those that the sample's strain lacks. Reads of a
// relative fall only on conserved stretches, so a genome that is covered too unevenly is absent.
#include <algorithm>
#include <vector>

#include "../kernels/functions.cuh"
#include "membership.cuh"
#include "sample.cuh"

// A group of fewer markers has no outliers, and one of more bases is several genomes.
constexpr i64 LEAST_MARKERS = 10, LARGEST_GENOME = 8000000;
// An outlier is this many times off the genome's depth, and three Poisson deviations more. The
// square root of a count has a deviation of 0.5.
constexpr f64 FOLD = 2, NOISE = 1.5;
constexpr i32 ROUNDS = 8;
// Of the coverage that the depth predicts. Real strains reach 0.7 or more, and the reads of a
// relative at 93 to 95% identity about 0.5.
constexpr f64 LEAST_EVENNESS = 0.6;
constexpr f64 LEAST_DETECTED = 0.1;  // of the markers, as in METEOR

struct Markers {
  const i64* counts;  // by genome
  const i64* bases;   // by genome
  i64 genome_count;
  bool are_core;
};

// One marker, or the sum of several. Sums of integers do not depend on their order.
struct Stretch {
  u64 aligned = 0;
  i64 covered = 0, length = 0, markers = 0;

  INLINE f64 depth() const { return depth_of(aligned, length); }
  INLINE void add(const Stretch& other) {
    aligned += other.aligned, covered += other.covered;
    length += other.length, markers += other.markers;
  }
};

// What a sample's reads are like.
struct Library {
  f64 count_size;  // the aligned bases of one count
  f64 distinct;    // the share of those that overlapping mates do not cover twice
};

INLINE Library library_of(const Sample& sample, i64 entries) {
  f64 counts = 1, aligned = 1, sparse_aligned = 1, sparse_covered = 1;
  for (i64 at = 0; at < entries; ++at) {
    counts += sample.counts[at] / ONE, aligned += sample.aligned_bases[at] / ONE;
    // Two fragments of one gene seldom overlap, so what they cover twice is where mates do.
    if (sample.counts[at] != (u64)ONE && sample.counts[at] != 2 * (u64)ONE) continue;
    sparse_aligned += sample.aligned_bases[at] / ONE, sparse_covered += sample.covered_bases[at];
  }
  return {aligned / counts, lesser(sparse_covered / sparse_aligned, 1.0)};
}

// -1, 0 or 1: whether a marker has far fewer aligned bases than `depth` predicts, or far more.
INLINE i32 side(f64 aligned, f64 length, f64 depth, const Library& library) {
  f64 root = __builtin_sqrt(aligned / library.count_size);
  f64 expected = depth * length / library.count_size;
  if (root > __builtin_sqrt(expected * FOLD) + NOISE) return 1;
  return root < __builtin_sqrt(expected / FOLD) - NOISE ? -1 : 0;
}

// `seen` are the `count` markers with reads, and `all` gives the number and length of all markers.
INLINE f64 genome_depth(Stretch* seen, i64 count, Stretch all, bool are_core,
                        const Library& library) {
  Stretch unseen = all;
  for (i64 at = 0; at < count; ++at)
    all.aligned += seen[at].aligned, unseen.length -= seen[at].length, --unseen.markers;
  if (!count || all.markers < LEAST_MARKERS || (all.length > LARGEST_GENOME && !are_core))
    return all.depth();

  f64 depth = 0;  // at first the median
  if (i64 middle = all.markers / 2 - unseen.markers; middle >= 0) {
    std::nth_element(seen, seen + middle, seen + count,
                     [](const Stretch& a, const Stretch& b) { return a.depth() < b.depth(); });
    depth = seen[middle].depth();
  }
  Stretch low, typical;
  for (i32 round = 0; round < ROUNDS; ++round) {
    low = typical = {};
    f64 mean_length = (f64)unseen.length / greater(unseen.markers, 1LL);
    (side(0, mean_length, depth, library) ? low : typical).add(unseen);
    for (i64 at = 0; at < count; ++at) {
      i32 found = side(seen[at].aligned / ONE, seen[at].length, depth, library);
      if (found <= 0) (found ? low : typical).add(seen[at]);
    }
    if (typical.depth() == depth) break;
    depth = typical.depth();
  }

  low.add(typical);  // all but the markers that others' reads deepen
  f64 expected = low.length * (1 - exponential(-lesser(depth * library.distinct, 30.0)));
  if (low.covered < LEAST_EVENNESS * expected) return 0;
  // A few reads on core genes are a rare species, unless deep outliers show that others' reads
  // stray.
  bool is_clean = are_core && low.markers == all.markers;
  return is_clean || low.markers - unseen.markers >= LEAST_DETECTED * low.markers ? depth : 0;
}

// One item.
KERNEL(genome_depths, Sample sample, i64 entries, Membership membership, Markers markers,
       f64* depths) {
  FOR_EACH(item) {
    auto each_marker = [&](auto visit) {
      for (i64 at = 0, pair = 0; at < entries; ++at) {
        u32 gene = sample.rows[at];
        if (membership.of_gene[gene] >= 0 && membership.is_marker(gene))
          membership.each_group(gene, pair, [&](i64 genome) { visit(genome, at, gene); });
      }
    };
    // A counting sort by genome. Each genome's place moves from its start to its end.
    std::vector<i64> places(markers.genome_count + 1);
    each_marker([&](i64 genome, i64, u32) { ++places[genome + 1]; });
    for (i64 genome = 0; genome < markers.genome_count; ++genome)
      places[genome + 1] += places[genome];
    std::vector<Stretch> seen(places.back());
    each_marker([&](i64 genome, i64 at, u32 gene) {
      seen[places[genome]++] = {sample.aligned_bases[at], sample.covered_bases[at],
                                membership.lengths[gene], 1};
    });

    Library library = library_of(sample, entries);
    for (i64 genome = 0, start = 0; genome < markers.genome_count; start = places[genome++]) {
      Stretch all{0, 0, markers.bases[genome], markers.counts[genome]};
      depths[genome] =
          genome_depth(seen.data() + start, places[genome] - start, all, markers.are_core, library);
    }
  }
}
