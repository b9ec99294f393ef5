// Ids out of headers, and those that occur twice.
#include "../../kernels/strings.cuh"
#include "scanning.h"

// Where each header starts in its data without outer white space, its length and its id's.
KERNEL(measure, Strings headers, i64* starts, i64* lengths, i64* id_lengths) {
  FOR_EACH(i) {
    const u8* end = before_space(headers.begin(i), headers.begin(i + 1));
    const u8* begin = skip_space(headers.begin(i), end);
    starts[i] = begin - headers.data;
    lengths[i] = end - begin;
    id_lengths[i] = id_end(begin, end) - begin;
  }
}

KERNEL(copy_spans, const u8* from, const i64* starts, const i64* offsets, u8* to) {
  FOR_EACH(i) __builtin_memcpy(to + offsets[i], from + starts[i], offsets[i + 1] - offsets[i]);
}

// Gives equal ids one slot, which ends up holding the least of their numbers. `table` starts as
// -1 throughout; its size, `mask` + 1, is a power of two above the number of ids.
KERNEL(group, Strings ids, i64* table, i64 mask, i64* slots) {
  FOR_EACH(i) {
    const u8* id = ids.begin(i);
    i64 length = ids.length(i);
    u64 hash = length;
    for (i64 at = 0; at < length; at += 8) {
      u64 word = 0;
      __builtin_memcpy(&word, id + at, lesser<i64>(8, length - at));
      hash = mix_bits(hash ^ word);
    }
    for (slots[i] = hash & mask;; slots[i] = (slots[i] + 1) & mask) {
      i64 other = atomic_cas<i64>(table + slots[i], -1, i);
      if (other < 0) break;
      if (ids.length(other) == length && !__builtin_memcmp(ids.begin(other), id, length)) {
        atomic_min(table + slots[i], i);
        break;
      }
    }
  }
}
