// The path of a settled alignment: its gaps, and the stretches between them.
#pragma once
#include "candidates.cuh"

// A list of gaps starts with one whose `size` is their number. They follow from last to first.
struct alignas(4) Gap {
  i16 read_at;
  i16 size;  // above 0 for a deletion before that base, below 0 for an insertion from it on
};

// The kernels' view of banded.Traces.
struct Traces {
  Gap* gaps;
  i32 stride;

  INLINE Gap* of(const Candidate& candidate) const {
    return candidate.trace < 0 ? nullptr : gaps + (i64)candidate.trace * stride;
  }
};

// From left to right, calls `columns(ours, theirs, count)` for up to 32 aligned bases at a time,
// and `gap(size, subject_at)` for each gap.
template <class OnColumns, class OnGap>
INLINE void walk(Strand read, Subject subject, const Gap* gaps, const Candidate& candidate,
                 OnColumns columns, OnGap gap) {
  i32 read_at = candidate.read_start, subject_at = candidate.start();
  for (i32 next = gaps ? gaps[0].size : 0;; --next) {
    for (i32 stop = next ? gaps[next].read_at : candidate.read_end; read_at < stop;) {
      i32 count = lesser(stop - read_at, 32);
      columns(read.from(read_at), subject.from(subject_at), count);
      read_at += count, subject_at += count;
    }
    if (next == 0) return;
    i32 size = gaps[next].size;
    gap(size, subject_at);
    read_at += greater(-size, 0), subject_at += greater(size, 0);
  }
}

// Fills in the score and the edits.
INLINE void measure(Strand read, Subject subject, const Gap* gaps, Candidate& candidate) {
  i32 score = 0, edits = 0;
  auto columns = [&](Bases ours, Bases theirs, i32 count) {
    i32 differ = popcount(ours.differ(theirs) & low_bits(count));
    i32 unknown = popcount((ours.unknown | theirs.unknown) & low_bits(count));
    score += MATCH * (count - differ) - MISMATCH * (differ - unknown) - UNKNOWN * unknown;
    edits += differ;
  };
  auto gap = [&](i32 size, i32) {
    score -= GAP_OPEN + GAP_EXTEND * greater(size, -size), edits += greater(size, -size);
  };
  walk(read, subject, gaps, candidate, columns, gap);
  candidate.score = score, candidate.edits = edits;
}
