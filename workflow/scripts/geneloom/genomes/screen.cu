// Finds the pairs of genomes that are worth comparing, by the 21-mers that they share.
#include "../kernels/warp.cuh"
#include "seeds.cuh"

// One seed in 8 is a marker. In a genome of few seeds all are, so that it shares enough of them.
constexpr i32 MARKER_SAMPLING_BITS = 3, FEW_SEEDS = 1024;

INLINE bool is_marker(u64 seed, i64 seeds) {
  return seeds < FEW_SEEDS || !(seed >> (64 - MARKER_SAMPLING_BITS));
}

// The key's lower bits, and the three nearest bases of each flank.
INLINE u32 marker_of(u64 seed) {
  u32 low = seed >> (FLANK - 3) & 63, high = seed >> (3 * FLANK - 3) & 63;
  return key_of(seed) << 12 | high << 6 | low;
}

// Counts each genome's markers. With `firsts`, where each genome's start, it writes them too.
KERNEL(list_markers, Sketches sketches, i64* counts, const i64* firsts, u32* markers, u32* owners) {
  FOR_EACH_WARP(genome) {
    const u64* seeds = sketches.seeds + sketches.starts[genome];
    i64 size = sketches.counts[genome], found = 0;
    for (i64 i = LANE; i - LANE < size; i += LANES) {
      bool wanted = i < size && is_marker(seeds[i], size);
      i64 at = claim(wanted, found);
      if (wanted && firsts) markers[firsts[genome] + at] = marker_of(seeds[i]);
      if (wanted && firsts) owners[firsts[genome] + at] = genome;
    }
    if (!LANE) counts[genome] = found;
  }
}

// All markers in rising order. Those with the same highest bits, down to `shift`, are a bucket.
struct Index {
  const u32* markers;
  const u32* owners;
  i64* buckets;  // where each starts, then the end
  i64 size;
  i32 shift;
  i64 genomes;
};

KERNEL(find_buckets, Index index) {
  FOR_EACH(bucket) {
    u32 before = (u32)((bucket << index.shift) - 1);
    index.buckets[bucket] = bucket ? upper_bound(index.markers, index.size, before) : 0;
  }
}

// A row of `shared` for each of `genomes`, and a column for each genome of the index. A row's seeds
// are split among `parts` items.
KERNEL(count_shared, Sketches sketches, const i64* genomes, i32 parts, Index index, u32* shared) {
  FOR_EACH(item) {
    i64 row = item / parts, size = sketches.counts[genomes[row]];
    const u64* seeds = sketches.seeds + sketches.starts[genomes[row]];
    u32* counts = shared + row * index.genomes;
    for (i64 i = item % parts; i < size; i += parts) {
      if (!is_marker(seeds[i], size)) continue;
      u32 marker = marker_of(seeds[i]);
      const i64* bucket = index.buckets + (marker >> index.shift);
      for (i64 at = bucket[0]; at < bucket[1]; ++at) {
        if (index.markers[at] != marker) continue;
        if (GPU)
          atomic_add(counts + index.owners[at], 1);
        else
          ++counts[index.owners[at]];  // a row is one item
      }
    }
  }
}

// A cell passes if it reaches its row's least or its column's. Counts those of each row; with
// `firsts`, where each row's start, it lists their columns too.
KERNEL(list_passing, const u32* shared, const u32* row_least, const u32* column_least, i64 width,
       i64* counts, const i64* firsts, i64* columns) {
  FOR_EACH_WARP(row) {
    i64 found = 0;
    for (i64 column = LANE; column - LANE < width; column += LANES) {
      bool passes = column < width &&
                    shared[row * width + column] >= lesser(row_least[row], column_least[column]);
      i64 at = claim(passes, found);
      if (passes && firsts) columns[firsts[row] + at] = column;
    }
    if (!LANE) counts[row] = found;
  }
}
