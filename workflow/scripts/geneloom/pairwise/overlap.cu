// Overlap alignment by furthest-reaching diagonals (Ukkonen 1985, Myers 1986), in a time that
// grows with the edits rather than with the length. Diagonal k holds the cells whose position in
// the target less that in the read is k.
#include "overlap.cuh"

constexpr i32 ANCHOR_BASES = 16;
constexpr i32 NEAR_BASES = 256;      // an anchor is first sought so far into the read
constexpr i32 NEAR_WORDS = 3;        // and so many words off the main diagonal
constexpr i32 START_DIAGONALS = 16;  // to each side of the anchor's
constexpr i32 MOST_LAG = 192;  // bases of both sequences by which a diagonal may trail the best
// The fewest edits scatter a long gap among chance matches, so only this many end a gap.
constexpr i32 GAP_SPACING = 4;
constexpr i32 UNREACHED = -2;

// What a pair may use, by the length of its shorter sequence. overlap.py says the same.
INLINE i32 most_edits(i32 length) { return length / 5; }
INLINE i32 most_cells(i32 length) { return 8 * length + 8192; }

// The diagonals `low` to `high` that are followed at one number of edits. Diagonal k has got to
// the read's position `cells[zero + k]`.
struct Wavefront {
  i32 low, high, zero;
};
EXPORT_SIZE(Wavefront)

// Each worker's room, for reads of up to `longest` bases.
struct Scratch {
  u64* words;
  i16* cells;
  Wavefront* fronts;
  i32 longest;
};

struct Anchor {
  bool found, reverse;
  i32 diagonal;
};

// Where the first ANCHOR_BASES of `word` occur in some of the target's words: the position that is
// nearest to `expected`, or -1.
INLINE i32 find_word(Bases target, u64 word, i32 expected, i32 first, i32 stop) {
  i32 best = -1, best_distance = 0;
  for (i32 w = greater(first, 0); w < lesser(stop, words_for(target.length)); ++w) {
    u64 here = target.words[w], starts = LOW_BITS;
    u64 next = (w + 1) * WORD_BASES < target.length ? target.words[w + 1] : 0;
    for (i32 at = 0; at < ANCHOR_BASES && starts; ++at) {
      u64 shifted = here >> 2 * at | next << 1 << (63 - 2 * at);
      starts &= ~unequal_bases(shifted, (word >> 2 * at & 3) * LOW_BITS);
    }
    for (; starts; starts &= starts - 1) {
      i32 position = w * WORD_BASES + trailing_zeros(starts) / 2;
      i32 distance = greater(position - expected, expected - position);
      if (position + ANCHOR_BASES <= target.length && (best < 0 || distance < best_distance))
        best = position, best_distance = distance;
    }
  }
  return best;
}

// The read's first word that is in the target. Most reads start about where their target does.
INLINE Anchor find_anchor(Bases read, Bases target) {
  for (i32 anywhere = 0; anywhere < 2; ++anywhere) {
    i32 stop = anywhere ? read.length : lesser(read.length, NEAR_BASES);
    for (i32 at = 0; at + ANCHOR_BASES <= stop; at += ANCHOR_BASES) {
      i32 middle = at / WORD_BASES, reach = anywhere ? middle + target.length : NEAR_WORDS;
      for (i32 reverse = 0; reverse < 2; ++reverse) {
        u64 word = read.window(reverse ? read.length - at - ANCHOR_BASES : at);
        if (reverse) word = other_strand(word, ANCHOR_BASES);
        i32 position = find_word(target, word, at, middle - reach, middle + reach + 1);
        if (position >= 0) return {true, reverse == 1, position - at};
      }
    }
  }
  return {false, false, 0};
}

struct Aligner {
  Bases read, target;
  i16* cells;
  Wavefront* fronts;

  INLINE i32 end_of(i32 diagonal) const { return lesser(read.length, target.length - diagonal); }

  // Follows a diagonal from the read's position `at` for as long as the bases match.
  INLINE i32 slide(i32 at, i32 diagonal) const {
    i32 end = end_of(diagonal);
    for (; at < end; at += WORD_BASES)
      if (u64 unequal = read.window(at) ^ target.window(at + diagonal))
        return lesser(end, at + trailing_zeros(unequal) / 2);
    return end;
  }

  INLINE i32 reached(Wavefront front, i32 diagonal) const {
    return diagonal < front.low || diagonal > front.high ? UNREACHED : cells[front.zero + diagonal];
  }

  // The edit that gets furthest on a diagonal from the wavefront `before`, and in `at` how far.
  // Ties go to the first of substitution, insertion and deletion.
  INLINE EditKind best_step(Wavefront before, i32 diagonal, i32& at) const {
    i32 substituted = reached(before, diagonal) + 1, inserted = reached(before, diagonal + 1) + 1;
    at = greater(greater(substituted, inserted), reached(before, diagonal - 1));
    return at == substituted ? SUBSTITUTION : at == inserted ? INSERTION : DELETION;
  }

  // The edits with which `diagonal` first reaches either sequence's end, or -1 if there are too
  // many. It comes in as the anchor's diagonal.
  INLINE i32 advance(i32& diagonal) const {
    i32 shorter = lesser(read.length, target.length), used = 0;
    Wavefront before{}, front{greater(diagonal - START_DIAGONALS, 1 - read.length),
                              lesser(diagonal + START_DIAGONALS, target.length - 1), 0};
    for (i32 edits = 0; edits <= most_edits(shorter); ++edits) {
      front.zero = used - front.low;
      used += front.high - front.low + 1;
      if (used > most_cells(shorter)) break;
      i32 lead = -1, finish = -1;
      for (i32 k = front.low; k <= front.high; ++k) {
        i32 at = greater(0, -k);
        if (edits) best_step(before, k, at);
        cells[front.zero + k] = at = slide(at, k);
        lead = greater(lead, 2 * at + k);
        if (at == end_of(k) && 2 * at + k > finish) finish = 2 * at + k, diagonal = k;
      }
      if (finish >= 0) {
        fronts[edits] = front;
        return edits;
      }
      while (2 * reached(front, front.low) + front.low < lead - MOST_LAG) ++front.low;
      while (2 * reached(front, front.high) + front.high < lead - MOST_LAG) --front.high;
      fronts[edits] = before = front;
      --front.low, ++front.high;
    }
    return -1;
  }

  // Walks back from the end of `diagonal`, and lists the edits in `script` if it is given.
  INLINE Overlap trace(i32 edits, i32 diagonal, Edit* script) const {
    i32 end = end_of(diagonal), gaps = 0, later_place = 0;
    Overlap overlap{edits, 0, 0, end + diagonal, 0, end, 0};
    EditKind later_gap = SUBSTITUTION;
    while (edits--) {
      i32 at;
      EditKind kind = best_step(fronts[edits], diagonal, at);
      diagonal += (kind == INSERTION) - (kind == DELETION);
      at -= kind != DELETION;
      if (kind != SUBSTITUTION) {
        i32 place = kind == INSERTION ? at + diagonal : at;  // in the sequence that has the gap
        gaps += kind != later_gap || later_place - place >= GAP_SPACING;
        later_gap = kind, later_place = place;
      }
      if (!script) continue;
      i32 position = at + diagonal;
      u32 base = kind == DELETION ? target[position] : read[at];
      bool in_homopolymer = kind != SUBSTITUTION && at > 0 && position > 0 &&
                            read[at - 1] == base && target[position - 1] == base;
      script[edits] = Edit::of(position, kind, base, in_homopolymer);
    }
    overlap.gaps = gaps;
    overlap.start = greater(diagonal, 0), overlap.read_start = greater(-diagonal, 0);
    return overlap;
  }
};

KERNEL(align, Overlaps pairs, Scratch scratch) {
  u64* turned = scratch.words + WORKER * words_for(scratch.longest);
  i16* cells = scratch.cells + WORKER * most_cells(scratch.longest);
  Wavefront* fronts = scratch.fronts + WORKER * (most_edits(scratch.longest) + 1);
  FOR_EACH(pair) {
    pairs.rows[pair] = {-1, 0, 0, 0, 0, 0, 0};
    if (pairs.target[pair] < 0) continue;
    Bases read = pairs.reads[pairs.read[pair]], target = pairs.targets[pairs.target[pair]];
    Anchor anchor = find_anchor(read, target);
    if (!anchor.found) continue;
    if (anchor.reverse) {
      for (i32 w = 0; w < words_for(read.length); ++w) turned[w] = read.word(w, true);
      read.words = turned;
    }
    Aligner aligner{read, target, cells, fronts};
    i32 diagonal = anchor.diagonal, edits = aligner.advance(diagonal);
    if (edits < 0) continue;
    pairs.rows[pair] = aligner.trace(edits, diagonal, pairs.scripts ? pairs.script(pair) : nullptr);
    pairs.rows[pair].reverse = anchor.reverse;
  }
}
