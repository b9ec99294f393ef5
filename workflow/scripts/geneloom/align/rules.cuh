// Scores and margins, and the kernels' view of batch.Rules.
#pragma once
#include "../kernels/portable.cuh"

// bwa mem's default scores. A gap of n bases costs GAP_OPEN + n * GAP_EXTEND.
constexpr i32 MATCH = 1, MISMATCH = 4, UNKNOWN = 1, GAP_OPEN = 6, GAP_EXTEND = 1;
constexpr i32 CLIP = 5;       // against an alignment that stops short of the read's end
constexpr i32 UNPAIRED = 17;  // against mates that are no proper pair

// Alignments of one read compete by rank. With clipping that is the score, less up to CLIP for a
// short clip, which hides mismatches; a long one, or one at the sequence's end, costs no more than
// its bases. End to end it is PERFECT less EDIT for each edit, which no pairing outweighs.
constexpr i32 LONG_CLIP = 15;
constexpr i32 PERFECT = 1000, EDIT = UNPAIRED + 1;

constexpr i32 KEPT_WITHIN = 19;  // of the read's best rank; any worse cannot win, even paired
constexpr i32 SOLID = 50;        // a rank that sparse seeds seldom miss
constexpr i32 SHORTEST_READ = 20;
constexpr i32 NARROW_BAND = 16;  // diagonals

struct Rules {
  const u8* edit_budget;  // by the read's length; null unless end to end
  i32 min_score;
  i32 seed_length;
  i32 least_insert;
  i32 most_insert;

  INLINE bool end_to_end() const { return edit_budget != nullptr; }

  // The least score of an alignment whose mate vouches for it: by default bwa's seed length.
  INLINE i32 min_paired_score() const { return min_score - 11; }
};
