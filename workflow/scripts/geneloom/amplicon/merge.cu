// Merges mates and filters the result (Edgar and Flyvbjerg, Bioinformatics 31:3476, 2015).
//
// With an insert of length L, the forward read covers [0, its length) and the reverse read
// [L - its length, L). What either has outside [0, L) ran through into primer or adapter.
#include "fragments.cuh"
#include "packed.cuh"

#ifndef LONGEST_MATE
#define LONGEST_MATE 1024
#endif
constexpr i32 QUALITIES = 94, MATE_WORDS = LONGEST_MATE / WORD_BASES + 1;

// The tables are indexed by `cell`. A base that only one read has is paired with quality 0.
struct Rules {
  const i32* scores;
  const i64* errors;
  i32 least_overlap;
  i32 most_differences;
  i32 least_score;
  i32 truncate;  // 0 for none
  i32 shortest;
  i32 longest;
  i64 most_errors;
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

// A mate on the forward strand; `known` has the lower bit of each base that is not N.
struct MateWords {
  u64 bases[MATE_WORDS], known[MATE_WORDS];

  INLINE MateWords(Mate mate, bool reversed) {
    i32 w = 0;
    for (i32 start = 0; start < mate.length; start += WORD_BASES, ++w) {
      i32 count = lesser(WORD_BASES, mate.length - start);
      const u8* letters = mate.letters + (reversed ? mate.length - start - count : start);
      u64 codes = 0, unknown = 0;
      for (i32 at = 0; at < count; ++at) {
        u64 code = base_code(letters[at]);
        codes |= (code & 3) << 2 * at, unknown |= code >> 2 << 2 * at;
      }
      bases[w] = reversed ? other_strand(codes, count) : codes;
      known[w] = (reversed ? other_strand(unknown, count) : ~unknown & first_bases(count)) & LOW_BITS;
    }
    bases[w] = known[w] = 0;
  }
};

// Counts where `ahead` from `shift` on differs from `behind`, until there are over `most`.
INLINE i32 differences(const MateWords& ahead, u32 shift, const MateWords& behind, i32 overlap,
                       i32 most) {
  i32 count = 0;
  u32 from = shift / WORD_BASES, bits = 2 * (shift % WORD_BASES);
  for (i32 w = 0; w * WORD_BASES < overlap && count <= most; ++w, ++from) {
    u64 bases = ahead.bases[from] >> bits | ahead.bases[from + 1] << 1 << (63 - bits);
    u64 known = ahead.known[from] >> bits | ahead.known[from + 1] << 1 << (63 - bits);
    count += popcount(unequal_bases(bases, behind.bases[w]) & known & behind.known[w]);
  }
  return count;
}

// Each pair's insert length, or 0. Of the overlaps with few enough differences, the one with the
// highest log-odds score wins, unless another reaches the least score and half of the winner's.
KERNEL(find_inserts, Fragments fragments, Rules rules, i32* inserts) {
  FOR_EACH(i) {
    Mate forward = fragments.forward(i), reverse = fragments.reverse(i);
    inserts[i] = 0;
    if (lesser(forward.length, reverse.length) < rules.least_overlap) continue;
    MateWords one(forward, false), two(reverse, true);
    i32 best = 0, best_score = 0, second_score = 0;
    i32 longest = forward.length + reverse.length - rules.least_overlap;
    for (i32 insert = rules.least_overlap; insert <= longest; ++insert) {
      i32 shift = insert - reverse.length, begin = greater(shift, 0);
      i32 end = lesser(insert, forward.length);
      i32 most = lesser(rules.most_differences, (end - begin) / 4);
      i32 count = shift >= 0 ? differences(one, shift, two, end - begin, most)
                             : differences(two, -shift, one, end - begin, most);
      if (count > most) continue;
      i32 score = 0;
      for (i32 at = begin; at < end; ++at)
        score += rules.scores[cell(call(forward, at), reverse_call(reverse, insert, at))];
      second_score = greater(second_score, lesser(score, best_score));
      if (score > best_score) best_score = score, best = insert;
    }
    bool ambiguous = second_score >= rules.least_score && 2 * second_score >= best_score;
    if (best_score >= rules.least_score && !ambiguous) inserts[i] = best;
  }
}

// Writes fragment i's merged bases at `words + starts[i]`, and its length, which is 0 if a filter
// drops it. The call of higher quality wins; at a tie, the forward read's. Without `inserts`,
// the fragments are single reads.
KERNEL(merge_and_filter, Fragments fragments, const i32* inserts, Rules rules, const i64* starts,
       u64* words, i32* lengths) {
  FOR_EACH(i) {
    Mate forward = fragments.forward(i), reverse = fragments.reverse(i);
    i32 insert = inserts ? inserts[i] : forward.length + reverse.length;
    i32 length = rules.truncate ? rules.truncate : insert;
    lengths[i] = 0;
    if (length > insert || length < rules.shortest || length > rules.longest) continue;
    i64 errors = 0;
    u32 seen = 0;
    for (i32 start = 0; start < length && errors <= rules.most_errors; start += WORD_BASES) {
      u64 word = 0;
      for (i32 at = start, end = lesser(start + WORD_BASES, length); at < end; ++at) {
        Call a = at < forward.length ? call(forward, at) : Call{BASE_N, 0};
        Call b = at >= insert - reverse.length ? reverse_call(reverse, insert, at) : Call{BASE_N, 0};
        u32 base = a.base == BASE_N || b.quality > a.quality ? b.base : a.base;
        errors += rules.errors[cell(a, b)], seen |= base;
        word |= (u64)(base & 3) << 2 * (at - start);
      }
      words[starts[i] + start / WORD_BASES] = word;
    }
    if (errors <= rules.most_errors && !(seen & BASE_N)) lengths[i] = length;
  }
}
