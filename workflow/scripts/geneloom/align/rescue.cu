// Looking for a read beside its mate, without the index.
#include "extend.cuh"
#include "ranking.cuh"

constexpr i32 MOST_PIECES = 3;
constexpr i32 LEAST_MERIT = 5;  // up to 9 mismatches in 32 bases, or 4 in 19

// The diagonal on which one of the read's pieces of 32 bases, spread from end to end, matches best:
// by the bases that lie in the sequence, less 3 for each mismatch.
INLINE bool find_diagonal(Strand read, Subject subject, Diagonals likely, i32 least_overlap, i32& diagonal) {
  i32 best = LEAST_MERIT - 1, pieces = lesser((read.length + 31) / 32, MOST_PIECES);
  for (i32 piece = 0; piece < pieces; ++piece) {
    i32 offset = piece ? piece * (read.length - 32) / (pieces - 1) : 0;
    i32 first = greater<i64>(likely.first + offset, least_overlap - 32);
    i32 last = lesser<i64>(likely.last + offset, subject.length - least_overlap);
    if (likely.first + offset > last) continue;
    Bases ours = read.from(offset), next = subject.from_anywhere(first);
    u32 usable = low_bits(read.length) & ~ours.unknown, next_inside = subject.inside(first);
    for (i32 at = first; at <= last; at += 32) {
      Bases near = next;
      u32 near_inside = next_inside;
      next = subject.from_anywhere(at + 32), next_inside = subject.inside(at + 32);
      i32 most = 0;  // merit << 5 | 31 - shift
      for (i32 shift = 0; shift < lesser(last - at + 1, 32); ++shift) {
        u32 differ = (ours.low ^ Text::join(near.low, next.low, shift)) | (ours.high ^ Text::join(near.high, next.high, shift));
        u32 compared = usable & Text::join(near_inside, next_inside, shift);
        most = greater(most, 32 * (popcount(compared) - 3 * popcount(differ & compared)) + 31 - shift);
      }
      if (most >> 5 > best) best = most >> 5, diagonal = at + 31 - (most & 31) - offset;
    }
  }
  return best >= LEAST_MERIT;
}

// For each anchor in the shard, appends its mate's likeliest candidate at a proper distance.
KERNEL(rescue, Text text, Rules rules, PackedReads packed, Ranked ranked, const u32* anchors, i32* best,
       Growing kept) {
  Appender<Candidate> keep(kept);
  FOR_EACH(at) {
    Candidate anchor = ranked.candidates[anchors[at]];
    Strand mate = packed.strand(anchor.read ^ 1, !anchor.reverse);
    if (!Subject::is_in(text, anchor.sequence) || mate.length < SHORTEST_READ) continue;
    Subject subject = Subject::of(text, anchor.sequence);
    i32 outer = anchor.outer_end(packed.length[anchor.read]);
    Diagonals likely = mate_diagonals(rules, anchor.reverse, outer, mate.length);
    Candidate candidate{anchor.read ^ 1, anchor.sequence, 0, -1};
    candidate.reverse = !anchor.reverse;
    if (!find_diagonal(mate, subject, likely, lesser(rules.min_paired_score(), 32), candidate.diagonal)) continue;
    extend_without_gaps(mate, subject, candidate);
    extend_across_gaps(mate, subject, candidate);
    raise_to(best + candidate.read, candidate.rank);
    keep.add(candidate);
  }
}
