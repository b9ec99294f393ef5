#include "strings.cuh"

KERNEL(lengths, Strings strings, const i64* order, i64* out) {
  FOR_EACH(i) out[i] = strings.length(order[i]);
}

// Copies string `order[i]` to `out + offsets[i]`. An item is one of a string's `lanes` lanes.
KERNEL(gather, Strings strings, const i64* order, const i64* offsets, i32 lanes, u8* out) {
  FOR_EACH(item) {
    i64 i = item / lanes, length = offsets[i + 1] - offsets[i];
    const u8* from = strings.begin(order[i]);
#if GPU
    for (i64 at = item % lanes; at < length; at += lanes) out[offsets[i] + at] = from[at];
#else
    __builtin_memcpy(out + offsets[i], from, length);
#endif
  }
}
