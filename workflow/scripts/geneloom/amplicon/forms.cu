// Finds sequences that differ only in where they start and end. forms.py gives the rules.
#include "../sequence/two_bit.cuh"
#include "tags.cuh"

// A sequence's key is a hash of its first KEY_WORDS words, or of its first word if it is shorter.
constexpr i32 KEY_WORDS = 3, KEY_BASES = KEY_WORDS * WORD_BASES, FILTER_BITS = 24;
constexpr i32 FRAGMENT_RATIO = 8;
constexpr i64 PARTIAL = UNMERGED | SHORTENED;
constexpr i32 SHIFT_BITS = 16, NO_SHIFT = 1 << (SHIFT_BITS - 1);

// `order` lists the strands by rising key, and `keys` are theirs. `filter` has a bit for each
// hash of a first word.
struct Starts {
  const u64* keys;
  const i64* order;
  i64 count;
  const u32* filter;
};

// For each sequence, the least (other << SHIFT_BITS | NO_SHIFT + its start within the other), of
// those of which it is a fragment and of its earlier forms. Both start as all ones.
struct Partners {
  u64* wholes;
  u64* forms;
  u8* related;
};

INLINE u64 key_at(Bases bases, i32 at, i32 words) {
  u64 key = words;
  for (i32 w = 0; w < words; ++w) key = mix_bits(key + bases.window(at + w * WORD_BASES));
  return key;
}

INLINE u32 filter_bit(Bases bases, i32 at) {
  return mix_bits(bases.window(at)) >> (64 - FILTER_BITS);
}

KERNEL(list_starts, TwoBit sequences, u64* keys, u32* filter) {
  FOR_EACH(i) {
    Bases bases = sequences[i];
    keys[i] = key_at(bases, 0, bases.length >= KEY_BASES ? KEY_WORDS : 1);
    u32 bit = filter_bit(bases, 0);
    atomic_or(filter + bit / 32, 1U << bit % 32);
  }
}

// Whether `inner`, laid on `outer` from `shift` on, agrees with it in all `overlap` bases. The
// last are compared first, since the keys have matched.
INLINE bool agree(Bases outer, i32 shift, Bases inner, i32 overlap) {
  for (i32 w = words_for(overlap) - 1; w >= 0; --w) {
    u64 unequal = outer.window(shift + w * WORD_BASES) ^ inner.words[w];
    if (unequal & first_bases(overlap - w * WORD_BASES)) return false;
  }
  return true;
}

// Entries 2i and 2i + 1 of `strands` are sequence i and its reverse complement.
struct Pool {
  TwoBit strands;
  const i64* sizes;
  const i64* tags;

  INLINE bool is_fragment(i64 one, i64 other, bool inside) const {
    i32 length = strands.lengths[one], other_length = strands.lengths[other];
    if (length >= other_length || sizes[one / 2] > FRAGMENT_RATIO * sizes[other / 2]) return false;
    bool is_partial = tags[one / 2] & PARTIAL && !(tags[other / 2] & PARTIAL);
    return is_partial || (inside && 3 * length < 2 * other_length);
  }

  // Strand `one` starts `shift` bases into strand `other`.
  INLINE void offer(u64* partners, i64 one, i64 other, i32 shift) const {
    if (other % 2) shift = strands.lengths[other] - shift - strands.lengths[one];
    atomic_min(partners + one / 2, (u64)(other / 2) << SHIFT_BITS | (NO_SHIFT + shift));
  }
};

// Notes the pair if strand `inner` starts at `shift` within strand `outer`.
INLINE void compare(const Pool& pool, i64 outer, i32 shift, i64 inner, const Partners& out) {
  i32 outer_length = pool.strands.lengths[outer], length = pool.strands.lengths[inner];
  i32 overlap = lesser(length, outer_length - shift);
  // Two that start alike are compared once, from the longer or else the earlier.
  if (!shift && (length > outer_length || (length == outer_length && inner < outer))) return;
  if (inner / 2 == outer / 2 || 4 * overlap < 3 * lesser(length, outer_length)) return;
  if (!agree(pool.strands[outer], shift, pool.strands[inner], overlap)) return;
  out.related[inner / 2] = out.related[outer / 2] = 1;
  if (pool.is_fragment(inner, outer, overlap == length))
    pool.offer(out.wholes, inner, outer, shift);
  else if (pool.is_fragment(outer, inner, false))
    pool.offer(out.wholes, outer, inner, -shift);
  else if (outer < inner)
    pool.offer(out.forms, inner, outer, shift);
  else
    pool.offer(out.forms, outer, inner, -shift);
}

// Looks up every place of every strand among the starts of all.
KERNEL(find_partners, Pool pool, Starts starts, Partners out) {
  FOR_EACH(outer) {
    Bases bases = pool.strands[outer];
    for (i32 shift = 0; shift + WORD_BASES <= bases.length; ++shift) {
      u32 bit = filter_bit(bases, shift);
      if (!(starts.filter[bit / 32] >> bit % 32 & 1)) continue;
      for (i32 words = 1; words <= KEY_WORDS; words += KEY_WORDS - 1) {
        if (shift + words * WORD_BASES > bases.length) break;
        u64 key = key_at(bases, shift, words);
        i64 last = upper_bound(starts.keys, starts.count, key) - 1;
        for (i64 at = last; at >= 0 && starts.keys[at] == key; --at)
          compare(pool, outer, shift, starts.order[at], out);
      }
    }
  }
}

// Copies `kept.lengths[i]` bases of sequence i, from `firsts[i]` on, to its place in `words`.
KERNEL(cut, TwoBit sequences, const i64* firsts, TwoBit kept, u64* words) {
  FOR_EACH(i) {
    i32 length = kept.lengths[i];
    for (i32 at = 0; at < length; at += WORD_BASES)
      words[kept.starts[i] + at / WORD_BASES] =
          sequences[i].window(firsts[i] + at) & first_bases(length - at);
  }
}
