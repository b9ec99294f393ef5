// Genes' read counts as sparse rows, and the logarithmic scales on which they are modelled.
#pragma once
#include "../kernels/functions.cuh"

// An entry is its sample times 2^16, plus its count, which is 1 or more.
constexpr u32 MOST_READS = 0xffff;
INLINE i32 sample_of(u32 entry) { return entry >> 16; }
INLINE i32 count_of(u32 entry) { return entry & MOST_READS; }

struct Row {
  const u32* entries;
  i32 size;
};

// Genes from `first` on. `starts` counts entries from the start of the whole table.
struct CountBlock {
  const i64* starts;
  const u32* entries;
  i64 first;
  INLINE Row row(i64 at) const {
    return {entries + (starts[at] - starts[0]), (i32)(starts[at + 1] - starts[at])};
  }
};

// An amount's level is 4 log2 of it, rounded: steps of 19%, finer than genes of one genome agree.
INLINE i32 level_of(f64 amount) {
  u64 bits = bits_of(amount);
  u32 fraction =
      (u32)(bits >> 32) & 0xfffff;  // compared with 2^(1/8), 2^(3/8), 2^(5/8) and 2^(7/8)
  return 4 * ((i32)(bits >> 52) - 1023) + (fraction > 0x172b8) + (fraction > 0x4bfda) +
         (fraction > 0x8ace5) + (fraction > 0xd5818);
}

// Counts up to 12 have a bin each, and larger ones share that of their level.
INLINE i32 bin_of(i32 count) { return count <= 12 ? count : level_of(count) - 2; }

// Log-probabilities are integers, in this many parts of a bit, so their sums need no order.
constexpr i32 BIT = 1024;
// To within 2 parts.
INLINE i32 log_of(f64 x) {
  u64 bits = bits_of(x);
  i32 part = (i32)(bits >> 42) & (BIT - 1);
  return ((i32)(bits >> 52) - 1023) * BIT + part +
         ((part * (BIT - part) * (433 - (part * 160 >> 10)) + (1 << 19)) >> 20);
}

// The probability whose logarithm lies `below` under that of CERTAIN, to within 0.3%.
constexpr i32 CERTAIN = 1 << 22;
INLINE i32 weight_of(i32 below) {
  i32 part = below & (BIT - 1);
  return (CERTAIN - part * (2752 - (part * 704 >> 10))) >> lesser(below >> 10, 31);
}
