// Dereplication. Sequences are compared in full, so the hash decides nothing.
#include "../sequence/two_bit.cuh"
#include "tags.cuh"

INLINE u64 hash(Bases bases, bool reversed) {
  u64 sum = bases.length;
  for (i32 w = 0; w < words_for(bases.length); ++w) sum = mix_bits(sum + bases.word(w, reversed));
  return sum;
}

INLINE bool equal(Bases a, Bases b, bool reversed) {
  if (a.length != b.length) return false;
  for (i32 w = 0; w < words_for(a.length); ++w)
    if (a.words[w] != b.word(w, reversed)) return false;
  return true;
}

// Gives equal sequences the same slot of `table`, which has `mask + 1` slots and starts as zeros.
// A slot ends up holding the complement of the lowest of their numbers. Empty sequences get none.
// Their `tags` must be equal too, and one with unknown bases has no other strand.
KERNEL(find_slots, TwoBit sequences, const i64* tags, bool both_strands, u64* table, u64 mask,
       i64* slots) {
  FOR_EACH(i) {
    Bases bases = sequences[i];
    if (!bases.length) continue;
    u64 slot = (hash(bases, false) + (both_strands ? hash(bases, true) : 0)) & mask, mine = ~(u64)i;
    for (u64 held; (held = atomic_cas(table + slot, 0ull, mine)); slot = (slot + 1) & mask) {
      Bases other = sequences[~held];
      if (tags[i] != tags[~held]) continue;
      bool may_turn = both_strands && !(tags[i] & UNKNOWN_BASES);
      if (equal(bases, other, false) || (may_turn && equal(bases, other, true))) {
        if (mine > held) atomic_max(table + slot, mine);
        break;
      }
    }
    slots[i] = slot;
  }
}

// Adds each sequence's size, or 1 without `sizes`, to the total of the first that equals it.
KERNEL(add_sizes, TwoBit sequences, const i64* sizes, const u64* table, const i64* slots,
       i64* totals) {
  FOR_EACH(i) if (sequences.lengths[i]) atomic_add(totals + ~table[slots[i]], sizes ? sizes[i] : 1);
}

// For each sequence with a total, 1 and its words; 0 and 0 for the others.
KERNEL(measure_firsts, TwoBit sequences, const i64* totals, i32* kept, i32* words) {
  FOR_EACH(i) kept[i] = totals[i] > 0, words[i] = kept[i] * words_for(sequences.lengths[i]);
}

// Copies those sequences together, to the running sums of both measures.
KERNEL(gather_firsts, TwoBit sequences, const i64* tags, const i64* totals, const i64* places,
       const i64* starts, u64* words, i32* lengths, i64* sizes, i64* kept_tags) {
  FOR_EACH(i) {
    if (!totals[i]) continue;
    Bases bases = sequences[i];
    lengths[places[i]] = bases.length, sizes[places[i]] = totals[i];
    kept_tags[places[i]] = tags[i];
    for (i32 w = 0; w < words_for(bases.length); ++w) words[starts[i] + w] = bases.words[w];
  }
}

// Deals sequences out to `shares` shares, each to the same one as its other strand.
KERNEL(deal, TwoBit sequences, u32 shares, u32* share) {
  FOR_EACH(i) share[i] = ((hash(sequences[i], false) + hash(sequences[i], true)) >> 32) % shares;
}
