// Merges mates and filters the result (Edgar and Flyvbjerg, Bioinformatics 31:3476, 2015).
//
// With an insert of length L, the forward read covers [0, its length) and the reverse read
// [L - its length, L). What either has outside [0, L) ran through into primer or adapter.
#include "fragments.cuh"
#include "tags.cuh"
#include "../sequence/two_bit.cuh"

#ifndef LONGEST_MATE
#define LONGEST_MATE 1024
#endif
constexpr i32 MOST_FAILED_CYCLES = 32;
constexpr i32 QUALITIES = 94, PLANE_BASES = 64, MATE_WORDS = LONGEST_MATE / PLANE_BASES;

// The tables are indexed by `cell`. A base that only one read has is paired with quality 0.
struct Rules {
  const i32* scores;
  const i64* errors;
  i32 least_overlap;
  i32 most_merged_differences;
  i32 least_score;
  i32 truncate;         // 0 for none
  i32 unmerged_length;  // the most bases kept of the forward read of an unmerged pair; 0 for all
  i32 shortest;
  i32 longest;
  i32 unknown_quality;  // a call of this quality or less says nothing
  i64 one_error;
  i64 lane_tag;  // bits that every sequence gets
  // The filter.
  i32 most_differences;
  i32 most_unknown;
  i64 most_errors;
  i64 most_reverse_errors;  // for each base of the reverse read of an unmerged pair; < 0 for any
};

struct Call {
  u32 base, quality;
};

INLINE Call call(Mate mate, i32 at) {
  u32 base = base_code(mate.letters[at]);
  return {base, base == BASE_N ? 0 : lesser<u32>(mate.qualities[at] - 33, QUALITIES - 1)};
}

INLINE Call reverse_call(Mate mate, i32 insert, i32 at) {
  Call read = call(mate, insert - 1 - at);
  return {complement(read.base), read.quality};
}

INLINE i32 cell(Call a, Call b) {
  return ((a.base != b.base) * QUALITIES + a.quality) * QUALITIES + b.quality;
}

// A mate on the forward strand as two bit planes, for screening overlaps. Bits 1 and 2 of a letter
// tell A, C, G and T or U apart in either case, and bit 2 flips in the complement.
struct MatePlanes {
  u64 low[MATE_WORDS + 1], high[MATE_WORDS + 1];
  i32 length;

  INLINE MatePlanes(Mate mate, bool reversed) : length(mate.length) {
    i32 w = 0;
    for (i32 start = 0; start < length; start += PLANE_BASES, ++w) {
      i32 count = lesser(PLANE_BASES, length - start);
      const u8* letters = mate.letters + (reversed ? length - start - count : start);
      u64 ones = 0, twos = 0;
      for (i32 at = 0; at < count; ++at) {
        u64 letter = letters[at];
        ones |= (letter >> 1 & 1) << at, twos |= (letter >> 2 & 1) << at;
      }
      low[w] = reversed ? reverse_bits(ones) >> (PLANE_BASES - count) : ones;
      high[w] = reversed ? reverse_bits(~twos) >> (PLANE_BASES - count) : twos;
    }
    low[w] = high[w] = 0;
  }
};

INLINE u64 shifted(u64 word, u64 next, i32 by) { return word >> by | next << 1 << (63 - by); }
INLINE u64 first_bits(i32 count) { return count >= PLANE_BASES ? ~0ull : (1ull << count) - 1; }

// The overlaps in which `behind` starts some bases into `ahead`. The screens here rule out only
// overlaps that have too many differences.
struct Shifts {
  const MatePlanes &ahead, &behind;
  const Rules& rules;

  INLINE i32 overlap(i32 shift) const { return lesser(ahead.length - shift, behind.length); }
  INLINE i32 most(i32 shift) const {
    return lesser(rules.most_merged_differences, overlap(shift) >> 2);
  }

  // A bit for each shift from 64w on that its first 64 bases allow. This loop is the hot one, and
  // needs only registers.
  INLINE u64 screen(i32 w) const {
    u64 low = ahead.low[w], next_low = ahead.low[w + 1], other_low = behind.low[0];
    u64 high = ahead.high[w], next_high = ahead.high[w + 1], other_high = behind.high[0];
    i32 first = w * PLANE_BASES, left = ahead.length - first, other_length = behind.length;
    i32 count = lesser(PLANE_BASES, left - rules.least_overlap + 1);
    i32 limit = rules.most_merged_differences;
    u64 allowed = 0;
    for (i32 by = 0; by < count; ++by) {
      i32 size = lesser(left - by, other_length);
      u64 unequal =
          (shifted(low, next_low, by) ^ other_low) | (shifted(high, next_high, by) ^ other_high);
      allowed |= (u64)(popcount(unequal & first_bits(size)) <= lesser(limit, size >> 2)) << by;
    }
    return allowed;
  }

  INLINE bool screen_whole(i32 shift) const {
    i32 size = overlap(shift), left = most(shift), by = shift % PLANE_BASES;
    for (i32 w = 0, from = shift / PLANE_BASES; w * PLANE_BASES < size; ++w, ++from) {
      u64 unequal = (shifted(ahead.low[from], ahead.low[from + 1], by) ^ behind.low[w]) |
                    (shifted(ahead.high[from], ahead.high[from + 1], by) ^ behind.high[w]);
      if ((left -= popcount(unequal & first_bits(size - w * PLANE_BASES))) < 0) return false;
    }
    return true;
  }

  // Those of `screen` that the whole overlap allows too.
  INLINE u64 candidates(i32 w) const {
    u64 allowed = screen(w);
    for (u64 left = allowed; left; left &= left - 1)
      if (!screen_whole(w * PLANE_BASES + trailing_zeros(left))) allowed ^= left & -left;
    return allowed;
  }
};

// Each pair's insert length, or 0. An overlap may differ in a quarter of its bases, up to the
// rule's most; an N is a difference. The one with the highest log-odds score wins, unless another
// reaches both the least score and half of the winner's. `overlong` is raised to the length of a
// mate that is too long to merge.
KERNEL(find_inserts, Fragments fragments, Rules rules, i32* inserts, i32* differences,
       i32* overlong) {
  FOR_EACH(i) {
    Mate forward = fragments.forward(i), reverse = fragments.reverse(i);
    inserts[i] = differences[i] = 0;
    if (i32 length = greater(forward.length, reverse.length); length > LONGEST_MATE) {
      atomic_max(overlong, length);
      continue;
    }
    if (lesser(forward.length, reverse.length) < rules.least_overlap) continue;
    // Word 2w has the shifts of the reverse read into the forward one, and word 2w + 1 those of
    // the forward read into the reverse one, as in an insert that is shorter than the mates.
    MatePlanes one(forward, false), two(reverse, true);
    u64 shifts[2 * MATE_WORDS];
    i32 words = 0;
    for (i32 w = 0; w * PLANE_BASES < greater(one.length, two.length); ++w) {
      shifts[words++] = w * PLANE_BASES < one.length ? Shifts{one, two, rules}.candidates(w) : 0;
      shifts[words++] = w * PLANE_BASES < two.length ? Shifts{two, one, rules}.candidates(w) : 0;
    }
    shifts[1] &= ~1ull;  // the same as shift 0 of word 0
    i32 best = 0, best_differences = 0, best_score = 0, second_score = 0;
    for (i32 word = 0;;) {
      // Seeking and scoring are loops of their own, so that a warp's threads score together.
      while (word < words && !shifts[word]) ++word;
      if (word == words) break;
      i32 shift = word / 2 * PLANE_BASES + trailing_zeros(shifts[word]);
      shifts[word] &= shifts[word] - 1;
      i32 insert = reverse.length + (word % 2 ? -shift : shift);
      i32 begin = word % 2 ? 0 : shift, end = lesser(insert, forward.length);
      i32 most = lesser(rules.most_merged_differences, (end - begin) >> 2);
      i32 score = 0, unequal = 0;
      for (i32 at = begin; at < end; ++at) {
        Call a = call(forward, at), b = reverse_call(reverse, insert, at);
        score += rules.scores[cell(a, b)], unequal += (a.base != b.base) | (a.base == BASE_N);
      }
      if (unequal > most) continue;
      second_score = greater(second_score, lesser(score, best_score));
      if (score > best_score) best_score = score, best = insert, best_differences = unequal;
    }
    bool ambiguous = second_score >= rules.least_score && 2 * second_score >= best_score;
    if (best_score >= rules.least_score && !ambiguous)
      inserts[i] = best, differences[i] = best_differences;
  }
}

// The length of a fragment's sequence, or 0 if it is outside the limits.
INLINE i32 sequence_length(Mate forward, i32 insert, const Rules& rules) {
  i32 length = insert ? insert : forward.length;
  if (!insert && rules.unmerged_length) length = lesser(length, rules.unmerged_length);
  if (rules.truncate) length = length < rules.truncate ? 0 : rules.truncate;
  return length < rules.shortest || length > rules.longest ? 0 : length;
}

// Each sequence's length, and the words that it takes. A single read is its own insert, and a pair
// that does not merge is its forward read.
KERNEL(measure, Fragments fragments, bool paired, Rules rules, i32* inserts, i32* lengths,
       i32* words) {
  FOR_EACH(i) {
    if (!paired) inserts[i] = fragments.forward(i).length + fragments.reverse(i).length;
    lengths[i] = sequence_length(fragments.forward(i), inserts[i], rules);
    words[i] = words_for(lengths[i]);
  }
}

// Whether an unmerged pair's reverse read is so poor that an overlap may have gone unseen.
INLINE bool hides_overlap(Mate reverse, const Rules& rules) {
  if (rules.most_reverse_errors < 0) return false;
  i64 errors = 0;
  for (i32 at = 0; at < reverse.length; ++at)
    errors += rules.errors[cell(call(reverse, at), {BASE_N, 0})];
  return !reverse.length || errors > rules.most_reverse_errors * reverse.length;
}

// The longest stretch between the unknown bases of a sequence, which come in rising order.
struct KnownStretch {
  i32 start = 0, length = 0, next = 0;

  INLINE void end_at(i32 place) {
    if (place - next > length) start = next, length = place - next;
    next = place + 1;
  }
};

// Writes fragment i's bases at `words + starts[i]`, and its tag. The call of higher quality wins;
// at a tie, the forward read's. Unknown bases that the tag can list add no expected errors.
KERNEL(merge_and_filter, Fragments fragments, const i32* inserts, const i32* differences,
       Rules rules, const i32* lengths, const i64* starts, u64* words, i64* tags) {
  FOR_EACH(i) {
    Mate forward = fragments.forward(i), reverse = fragments.reverse(i);
    i32 insert = inserts[i], length = lengths[i], unknown = 0;
    i32 reverse_start = insert ? insert - reverse.length : length;
    i64 errors = 0, unknown_errors = 0, tag = 0;
    u64* out = words + starts[i];
    KnownStretch known;
    for (i32 start = 0; start < length; start += WORD_BASES) {
      u64 word = 0;
      for (i32 at = start, end = lesser(start + WORD_BASES, length); at < end; ++at) {
        Call none{BASE_N, 0}, a = at < forward.length ? call(forward, at) : none;
        Call b = at >= reverse_start ? reverse_call(reverse, insert, at) : none;
        Call best = a.base == BASE_N || b.quality > a.quality ? b : a;
        errors += rules.errors[cell(a, b)];
        word |= (u64)(best.base & 3) << 2 * (at - start);
        if ((i32)best.quality > rules.unknown_quality) continue;
        if (unknown++ < MOST_UNKNOWN) tag = tag << PLACE_BITS | (at + 1);
        unknown_errors += rules.errors[cell(a, b)], known.end_at(at);
      }
      out[start / WORD_BASES] = word;
    }
    if (unknown <= MOST_UNKNOWN) errors -= unknown_errors;
    else tag = 0;
    for (i64 places = tag; places; places >>= PLACE_BITS) {
      i32 at = (i32)(places & PLACE_MASK) - 1;
      out[at / WORD_BASES] &= ~(3ull << 2 * (at % WORD_BASES));
    }
    if (errors > rules.one_error) tag |= ((errors - 1) / rules.one_error + 1) << ERRORS_SHIFT;
    bool poor = errors > rules.most_errors || unknown > rules.most_unknown;
    // Where more cycles failed, the longest known stretch may pass. A poor tail is no failed cycle.
    bool has_failed = rules.most_unknown && unknown > MOST_UNKNOWN && known.next < length;
    known.end_at(length);
    if (has_failed && unknown <= MOST_FAILED_CYCLES && known.length >= rules.shortest &&
        errors - unknown_errors <= rules.most_errors)
      tag |= MANY_UNKNOWN | (i64)known.start << PLACE_BITS | known.length, poor = false;
    poor = poor || (differences && differences[i] > rules.most_differences);
    if (length && !insert) tag |= UNMERGED, poor = poor || hides_overlap(reverse, rules);
    tags[i] = tag | rules.lane_tag | (poor ? POOR : 0);
  }
}
