// Scoring a diagonal end to end, by Myers' algorithm in a band that slides along it.
#pragma once
#include "../kernels/myers.cuh"
#include "path.cuh"

// The fewest edits of the whole read within `budget` (31 at most) diagonals of `diagonal`, if they
// are within the budget, or else some greater number. A base past the sequence's end is an edit.
INLINE i32 count_edits(Strand read, Subject subject, i32 diagonal, i32 budget) {
  MyersColumn<u64> column{0, 0};  // bit b is the cell on diagonal `diagonal - budget + b`
  u64 band = (2ull << 2 * budget) - 1;
  i32 above = 0;  // the cell above bit 0
  auto load = [&](i32 at) {
    Bases bases = subject.from_anywhere(diagonal - budget + at);
    bases.unknown |= ~subject.inside(diagonal - budget + at);
    return bases;
  };
  Bases first = load(0), second = load(32);
  for (i32 at = 0; at < read.length; at += 32) {
    Bases ours = read.from(at), third = load(at + 64);
    for (i32 bit = 0; bit < lesser(read.length - at, 32); ++bit) {
      Bases base{0 - (ours.low >> bit & 1), 0 - (ours.high >> bit & 1),
                 0 - (ours.unknown >> bit & 1)};
      u64 differ = base.differ(first.joined(second, bit)) |
                   (u64)base.differ(second.joined(third, bit)) << 32;
      column.advance(~differ & band, 1);
      above += 1 + (i32)(column.plus & 1) - (i32)(column.minus & 1);
      column.plus = column.plus >> 1 | 1ull << 63, column.minus >>= 1;
    }
    if (above - popcount(column.minus & band) > budget) return budget + 1;
    first = second, second = third;
  }
  i32 least = above;
  for (i32 bit = 0; bit < 2 * budget; ++bit) {
    above += (i32)(column.plus >> bit & 1) - (i32)(column.minus >> bit & 1);
    least = lesser(least, above);
  }
  return least;
}

INLINE void extend_end_to_end(Strand read, Subject subject, i32 budget, Candidate& candidate) {
  i32 diagonal = candidate.diagonal;
  bool inside = diagonal >= 0 && diagonal + read.length <= subject.length;
  candidate.read_end = read.length;
  if (inside) measure(read, subject, nullptr, candidate);
  i32 mismatches = inside ? candidate.edits : -1;
  i32 edits = mismatches == 0 ? 0 : count_edits(read, subject, diagonal, budget);
  candidate.edits = edits, candidate.rank = PERFECT - EDIT * edits;
  candidate.certainty = edits > budget ? REJECTED : edits == mismatches ? SETTLED : ESTIMATED;
  if (candidate.certainty == ESTIMATED)
    candidate.low_shift = -budget, candidate.high_shift = budget;
}
