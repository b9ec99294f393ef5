// Votes among labels. For the host only.
#include "../kernels/portable.cuh"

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
