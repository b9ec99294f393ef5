// Finds sequences that differ only in where they start and end. forms.py gives the rules.
#include "../sequence/two_bit.cuh"
#include "tags.cuh"

constexpr i32 KEY_WORDS = 3, FILTER_BITS = 24, SIZE_RATIO = 8;
constexpr i64 PARTIAL = UNMERGED | SHORTENED;
// Bases at an end that may be a barcode or a spacer, and the fewest in which two barcodes differ.
constexpr i32 BARCODE = 16, BARCODE_DISTANCE = 4;
constexpr i32 LEAST_RESUMED = 3;  // equal bases after a gap that show it to be an indel

// `order` lists the strands by rising key, and `keys` are theirs. `filter` has a bit for each
// hash of a key's first word.
struct Index {
  const u64* keys;
  const i64* order;
  i64 count;
  const u32* filter;
};

// For each sequence, the earliest other of which it is a fragment, and its earliest form. Each is
// the other's number, then the start and the end of the other's bases that they share, in
// PLACE_BITS each. Both start as all ones.
struct Partners {
  u64* wholes;
  u64* forms;
  u8* related;
};

// A key is a hash of KEY_WORDS words after any barcode; or of one, in a short sequence.
INLINE i32 key_start(i32 length) { return length < WORD_BASES + 2 * BARCODE ? 0 : BARCODE; }
INLINE i32 key_words(i32 length) {
  return length < KEY_WORDS * WORD_BASES + 2 * BARCODE ? 1 : KEY_WORDS;
}

INLINE u64 key_at(Bases bases, i32 at, i32 words) {
  u64 key = words;
  for (i32 w = 0; w < words; ++w) key = mix_bits(key + bases.window(at + w * WORD_BASES));
  return key;
}

INLINE u32 filter_bit(Bases bases, i32 at) {
  return mix_bits(bases.window(at)) >> (64 - FILTER_BITS);
}

KERNEL(list_keys, TwoBit strands, u64* keys, u32* filter) {
  FOR_EACH(i) {
    Bases bases = strands[i];
    keys[i] = key_at(bases, key_start(bases.length), key_words(bases.length));
    u32 bit = filter_bit(bases, key_start(bases.length));
    atomic_or(filter + bit / 32, 1U << bit % 32);
  }
}

// `inner` is laid on `outer` from `shift` on.
struct Overlap {
  Bases outer, inner;
  i32 shift;

  // A bit for each of up to 32 bases from `at` on, and before `end`, in which they differ.
  INLINE u64 unequal(i32 at, i32 end) const {
    return unequal_bases(outer.window(shift + at), inner.window(at)) & first_bases(end - at);
  }

  // Whether they agree from `start` to `end`. The keys have matched, so the end goes first.
  INLINE bool agree(i32 start, i32 end) const {
    for (i32 w = words_for(end - start) - 1; w >= 0; --w)
      if (unequal(start + w * WORD_BASES, end)) return false;
    return true;
  }
};

// What a sequence has beyond the bases that it shares with another, read outwards.
struct End {
  Bases bases;
  i32 first, step;

  INLINE i32 length() const { return step > 0 ? bases.length - first : first + 1; }
  INLINE u32 operator[](i32 at) const { return bases[first + at * step]; }

  // Whether it goes on as `other` does once it has skipped `gap` bases.
  INLINE bool resumes(const End& other, i32 gap) const {
    i32 shared = lesser(length() - gap, other.length()), at = 0;
    while (at < shared && (*this)[gap + at] == other[at]) ++at;
    return at == shared && shared >= LEAST_RESUMED;
  }
};

// Whether two ends that differ in `count` bases are no part of the gene. The differences must be
// dense; too many for a variant, unless the lengths differ as those of spacers do; and no indel.
INLINE bool is_foreign(const End& one, const End& other, i32 count) {
  if (!count) return true;
  i32 span = lesser(one.length(), other.length());
  i32 excess = greater(one.length(), other.length()) - span;
  if (2 * count < span || excess > BARCODE || (!excess && count < BARCODE_DISTANCE)) return false;
  for (i32 gap = 1; gap <= greater(excess, LEAST_RESUMED); ++gap)
    if (one.resumes(other, gap) || other.resumes(one, gap)) return false;
  return true;
}

// Entries 2i and 2i + 1 of `strands` are sequence i and its reverse complement.
struct Pool {
  TwoBit strands;
  const i64* sizes;
  const i64* tags;

  INLINE bool is_fragment(i64 one, i64 other, bool inside) const {
    i32 length = strands.lengths[one], other_length = strands.lengths[other];
    if (length >= other_length || sizes[one / 2] > SIZE_RATIO * sizes[other / 2]) return false;
    bool is_partial = tags[one / 2] & PARTIAL && !(tags[other / 2] & PARTIAL);
    return is_partial || (inside && 3 * length < 2 * other_length);
  }

  // Strand `one` shares `length` bases of strand `other`, from `start` on.
  INLINE void offer(u64* partners, i64 one, i64 other, i32 start, i32 length) const {
    if (other % 2) start = strands.lengths[other] - start - length;
    u64 span = (u64)start << PLACE_BITS | (start + length);
    atomic_min(partners + one / 2, (u64)(other / 2) << 2 * PLACE_BITS | span);
  }
};

// Notes the pair if strand `inner` starts at `shift` within strand `outer`.
INLINE void compare(const Pool& pool, i64 outer, i32 shift, i64 inner, const Partners& out) {
  i32 outer_length = pool.strands.lengths[outer], length = pool.strands.lengths[inner];
  i32 size = lesser(length, outer_length - shift);
  // Two that start alike are compared once, from the longer or else the earlier.
  if (!shift && (length > outer_length || (length == outer_length && inner < outer))) return;
  if (shift < 0 || inner / 2 == outer / 2 || 4 * size < 3 * lesser(length, outer_length)) return;
  Overlap overlap{pool.strands[outer], pool.strands[inner], shift};
  if (!overlap.agree(BARCODE, size - BARCODE)) return;
  u64 head = overlap.unequal(0, BARCODE), tail = overlap.unequal(size - BARCODE, size);
  i32 start = head ? (65 - leading_zeros(head)) / 2 : 0;
  i32 end = tail ? size - BARCODE + trailing_zeros(tail) / 2 : size;
  Bases one = overlap.outer, other = overlap.inner;
  if (!is_foreign({one, shift + start - 1, -1}, {other, start - 1, -1}, popcount(head))) return;
  if (!is_foreign({one, shift + end, 1}, {other, end, 1}, popcount(tail))) return;

  bool is_part = pool.is_fragment(inner, outer, size == length);
  bool is_whole = pool.is_fragment(outer, inner, false);
  // Barcodes and spacers give forms of like abundance; a rare one is an artefact.
  i64 reads = pool.sizes[inner / 2], outer_reads = pool.sizes[outer / 2];
  bool is_rare = greater(reads, outer_reads) > SIZE_RATIO * lesser(reads, outer_reads);
  if ((head || tail) && (is_part || is_whole || is_rare)) return;
  out.related[inner / 2] = out.related[outer / 2] = 1;
  u64* partners = is_part || is_whole ? out.wholes : out.forms;
  if (is_part || (!is_whole && outer < inner))
    pool.offer(partners, inner, outer, shift + start, end - start);
  else
    pool.offer(partners, outer, inner, start, end - start);
}

// Looks up every place of every strand among the keys of all.
KERNEL(find_partners, Pool pool, Index index, Partners out) {
  FOR_EACH(outer) {
    Bases bases = pool.strands[outer];
    for (i32 place = 0; place + WORD_BASES <= bases.length; ++place) {
      u32 bit = filter_bit(bases, place);
      if (!(index.filter[bit / 32] >> bit % 32 & 1)) continue;
      for (i32 words = 1; words <= KEY_WORDS; words += KEY_WORDS - 1) {
        if (place + words * WORD_BASES > bases.length) break;
        u64 key = key_at(bases, place, words);
        i64 last = upper_bound(index.keys, index.count, key) - 1;
        for (i64 at = last; at >= 0 && index.keys[at] == key; --at) {
          i64 inner = index.order[at];
          compare(pool, outer, place - key_start(pool.strands.lengths[inner]), inner, out);
        }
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
