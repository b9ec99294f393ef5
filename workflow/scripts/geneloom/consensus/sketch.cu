// Sketches of sequences, and for each read the targets whose sketches share most with its own.
#include "../sequence/two_bit.cuh"

constexpr i32 K = 12;
constexpr i32 SKETCH_BITS = 4096, SKETCH_WORDS = SKETCH_BITS / 64;
constexpr i32 CANDIDATES = 4;
// A score of ONE_BIT stands for one shared bit more than chance gives.
constexpr i32 WEIGHT_ONE = 16, ONE_BIT = SKETCH_BITS * WEIGHT_ONE;

// One bit for each of half of all k-mers, which is the same bit on either strand.
struct alignas(16) Sketch {
  u64 words[SKETCH_WORDS];
};
EXPORT_SIZE(Sketch)

struct Sketches {
  Sketch* sketches;
  i32* sizes;    // the bits that are set
  i32* weights;  // make up for a full sketch's few bits that can be shared beyond chance
};

KERNEL(make, TwoBit sequences, Sketches out) {
  FOR_EACH(i) {
    Bases bases = sequences[i];
    Sketch sketch{};
    u32 forward = 0, reverse = 0;
    for (i32 at = 0; at < bases.length; ++at) {
      u32 base = bases[at];
      forward = (forward << 2 | base) & ((1u << 2 * K) - 1);
      reverse = reverse >> 2 | (3 - base) << 2 * (K - 1);
      u32 bit = lesser(forward, reverse) * 0x9e3779b1u / (0x80000000u / SKETCH_BITS);
      sketch.words[bit / 64 % SKETCH_WORDS] |= (u64)(at >= K - 1 && bit < SKETCH_BITS) << bit % 64;
    }
    i32 size = 0;
    for (i32 w = 0; w < SKETCH_WORDS; ++w) size += popcount(sketch.words[w]);
    out.sketches[i] = sketch, out.sizes[i] = size;
    out.weights[i] = ONE_BIT / greater(SKETCH_BITS - size, SKETCH_BITS / 16);
  }
}

// Writes read `numbers[i]`'s CANDIDATES best among its first `limits[i]` targets, the earlier of
// equals first. -1 stands for one with under nine tenths of the best score, or with a score below a
// sixteenth of the smaller sketch's size.
KERNEL(find_candidates, Sketches reads, const i32* numbers, Sketches targets, const i32* limits,
       i32* candidates) {
  FOR_EACH(i) {
    Sketch own = reads.sketches[numbers[i]];
    i32 size = reads.sizes[numbers[i]], limit = limits[i], best[CANDIDATES];
    i64 scores[CANDIDATES];
    UNROLL
    for (i32 c = 0; c < CANDIDATES; ++c) best[c] = -1, scores[c] = 0;
    for (i32 target = 0; target < limit; ++target) {
      const Sketch& other = targets.sketches[target];
      i64 shared = 0;
#if GPU
#pragma unroll
#endif
      for (i32 w = 0; w < SKETCH_WORDS; ++w) shared += popcount(own.words[w] & other.words[w]);
      i32 other_size = targets.sizes[target];
      i64 score = (shared * SKETCH_BITS - size * other_size) * targets.weights[target];
      if (score <= scores[CANDIDATES - 1] || score < lesser(size, other_size) * (ONE_BIT / 16))
        continue;
      UNROLL
      for (i32 c = CANDIDATES - 1; c >= 0; --c) {
        if (score <= scores[c]) continue;
        if (c + 1 < CANDIDATES) best[c + 1] = best[c], scores[c + 1] = scores[c];
        best[c] = target, scores[c] = score;
      }
    }
    UNROLL
    for (i32 c = 0; c < CANDIDATES; ++c)
      candidates[i * CANDIDATES + c] = 10 * scores[c] >= 9 * scores[0] ? best[c] : -1;
  }
}
