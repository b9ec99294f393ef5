// Finding strings: in a hash table with linear probing, or in a short list. For the host only.
#include "../kernels/strings.cuh"

// A slot holds the number of one of `names`, or -1. There are `mask` + 1 slots, a power of two
// above the number of names.
struct NameIndex {
  const u8* data;
  const i64* offsets;
  i64* slots;
  i64 mask;

  INLINE i64 first_slot(const u8* name, i64 length) const {
    u64 hash = length;
    for (i64 at = 0; at < length; at += 8) {
      u64 word = 0;
      __builtin_memcpy(&word, name + at, lesser<i64>(8, length - at));
      hash = mix_bits(hash ^ word);
    }
    return (i64)(hash & mask);
  }

  INLINE bool equals(i64 number, const u8* name, i64 length) const {
    return offsets[number + 1] - offsets[number] == length &&
           __builtin_memcmp(data + offsets[number], name, length) == 0;
  }
};

// Equal names get one slot, which ends up holding the least of their numbers.
KERNEL(insert, NameIndex index, Strings names, i64* slot_of) {
  FOR_EACH(i) {
    i64 slot = index.first_slot(names.begin(i), names.length(i));
    for (;; slot = (slot + 1) & index.mask) {
      // Looking first spares threads a fight over the few slots of a column of labels.
      i64 other = __atomic_load_n(index.slots + slot, __ATOMIC_RELAXED);
      if (other < 0) other = atomic_cas<i64>(index.slots + slot, -1, i);
      if (other < 0 || index.equals(other, names.begin(i), names.length(i))) break;
    }
    atomic_min(index.slots + slot, i);
    slot_of[i] = slot;
  }
}

KERNEL(find, NameIndex index, Strings wanted, i64* places) {
  FOR_EACH(i) {
    i64 slot = index.first_slot(wanted.begin(i), wanted.length(i));
    while (index.slots[slot] >= 0 &&
           !index.equals(index.slots[slot], wanted.begin(i), wanted.length(i)))
      slot = (slot + 1) & index.mask;
    places[i] = index.slots[slot];
  }
}

INLINE u8 lower_case(u8 letter) { return letter >= 'A' && letter <= 'Z' ? letter + 32 : letter; }

KERNEL(among, Strings names, Strings words, i64 count, bool any_case, bool* found) {
  FOR_EACH(i) {
    const u8* name = names.begin(i);
    bool equal = false;
    for (i64 number = 0; number < count && !equal; ++number) {
      const u8* word = words.begin(number);
      equal = words.length(number) == names.length(i);
      for (i64 at = 0; equal && at < names.length(i); ++at)
        equal = any_case ? lower_case(name[at]) == lower_case(word[at]) : name[at] == word[at];
    }
    found[i] = equal;
  }
}

// Row i of `spans` [begin, end] gets name i up to its first mark.
KERNEL(before, Strings names, const u8* marks, i64 count, i64* spans) {
  FOR_EACH(i) {
    i64 length = names.length(i);
    for (i64 mark = 0; mark < count; ++mark)
      if (const void* at = __builtin_memchr(names.begin(i), marks[mark], length))
        length = static_cast<const u8*>(at) - names.begin(i);
    spans[2 * i] = names.offsets[i];
    spans[2 * i + 1] = names.offsets[i] + length;
  }
}
