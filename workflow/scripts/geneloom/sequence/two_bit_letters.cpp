// Letters to two bits a base, in which N becomes A.
#include "../kernels/bases.cuh"
#include "../kernels/strings.cuh"
#include "two_bit.cuh"

// Writes string i to `words + starts[i]`, which start as zeros.
KERNEL(pack, Strings letters, const i64* starts, u64* words) {
  FOR_EACH(i) {
    i64 first = letters.offsets[i];
    for (i64 at = 0; at < letters.offsets[i + 1] - first; ++at) {
      u64 base = base_code(letters.data[first + at]) & 3;
      words[starts[i] + at / WORD_BASES] |= base << 2 * (at % WORD_BASES);
    }
  }
}
