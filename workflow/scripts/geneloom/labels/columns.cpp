// Passes over a column of labels or names. For the host only.
#include "../kernels/strings.cuh"

// One item. A vote is its owner times `width`, plus its code. They are sorted, and `places` says
// where each stood before. `found` gets each owner's commonest code, or the first of equals.
KERNEL(commonest, const i64* votes, const i64* places, i64 count, i64 width, i64* found) {
  FOR_EACH(item) {
    i64 last_owner = -1, most = 0, first = 0;
    for (i64 start = 0, end = 0; start < count; start = end) {
      while (end < count && votes[end] == votes[start]) ++end;
      i64 owner = votes[start] / width, size = end - start;
      if (owner != last_owner || size > most || (size == most && places[start] < first))
        last_owner = owner, most = size, first = places[start], found[owner] = votes[start] % width;
    }
  }
}

// One item. Finds the `count` strings of `some` among the `size` of `all`, which has them in the
// same order. From the first that is not found, `places` stay as they are.
KERNEL(find_in_order, Strings all, i64 size, Strings some, i64 count, i64* places) {
  FOR_EACH(item) {
    for (i64 at = 0, found = 0; at < size && found < count; ++at) {
      if (all.length(at) != some.length(found)) continue;
      if (!__builtin_memcmp(all.begin(at), some.begin(found), all.length(at))) places[found++] = at;
    }
  }
}
