// The kernels' view of alignments.Alignments.
#pragma once
#include "../kernels/portable.cuh"

constexpr u32 PROPER_PAIR = 1, CAPPED = 2;
constexpr u32 CIGAR_INSERT = 1, CIGAR_DELETE = 2, CIGAR_CLIP = 4, CIGAR_EQUAL = 7, CIGAR_DIFFER = 8;

struct Alignments {
  i64* first;
  u8* mapq;
  u8* flags;
  u32* sequence;
  u32* position;
  bool* reverse;
  u16* span;
  u16* aligned;
  u16* columns;
  u16* edits;
  i16* score;
  i64* cigar_first;
  u32* cigar;
  i64* changed_first;
  u8* changed;

  INLINE i64 places(i64 read) const { return first[read + 1] - first[read]; }
};
