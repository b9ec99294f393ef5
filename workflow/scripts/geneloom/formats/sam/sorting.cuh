// The key by which alignments are sorted: sequence << 32 | position << 1 | reverse. This is the
// order of `samtools sort`. A record that lies nowhere has the number of sequences as its sequence.
#pragma once
#include "../../kernels/portable.cuh"

INLINE u64 sort_key(u32 sequence, u32 position, bool reverse) {
  return (u64)sequence << 32 | position << 1 | (u32)reverse;
}

// An index cuts each sequence into windows of 2^WINDOW_BITS bases.
constexpr u32 WINDOW_BITS = 14;
// A window's id is the top of its records' keys: sequence << NUMBER_BITS | its number in that.
constexpr u32 NUMBER_BITS = 31 - WINDOW_BITS;

INLINE u64 window_of(u64 key) { return key >> (WINDOW_BITS + 1); }
