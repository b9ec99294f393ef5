// What the tables hold, from a sample's counts in fixed point. For the host only.
#pragma once
#include "../kernels/portable.cuh"

constexpr i32 FRACTION_BITS = 20;  // as in sample_counts.py
constexpr f64 ONE = 1 << FRACTION_BITS;

INLINE f64 per_kilobase(u64 count, i64 length) { return length ? count / ONE * 1000 / length : 0; }
INLINE f64 depth_of(u64 aligned_bases, i64 length) {
  return length ? aligned_bases / ONE / length : 0;
}
INLINE f64 rounded(f64 value, f64 scale) { return __builtin_floor(value * scale + 0.5) / scale; }

INLINE u64 remainder_of(u64 count) { return count & ((1U << FRACTION_BITS) - 1); }

// Counts are rounded up by falling key. Equal remainders go by a one-to-one shuffle of the rows
// (Knuth's multiplicative hash), since the catalogue's order would favour long genes.
INLINE u64 rounding_key(u64 count, u32 row) {
  return remainder_of(count) << 32 | (u32)(row * 2654435761U);
}

INLINE u64 whole_count(u64 count, u32 row, u64 cutoff) {
  return (count >> FRACTION_BITS) + (rounding_key(count, row) >= cutoff);
}

// The sums of a sample's entries for one row: a gene, or a group of them.
struct Amounts {
  u64 count;
  f64 rate;  // counts per kilobase
  // The sum of its genes' depths, of which TPM is a share. Counts would overstate short genes,
  // since a read that hangs over a gene's end counts in full.
  f64 summed_depth;
  f64 depth;
  f64 covered;
};

// Of a sample, over all its rows.
struct Totals {
  f64 depth;
  u64 cutoff;  // the least rounding_key that is rounded up
};

struct Measures {
  f64* counts;
  f64* per_kilobase;
  f64* tpm;
  f64* depth;
  f64* covered;
  f64* whole_counts;

  // Rounded as printed.
  INLINE void put(i64 at, const Amounts& of, u32 row, const Totals& sample) const {
    counts[at] = rounded(of.count / ONE, 1e2);
    per_kilobase[at] = rounded(of.rate, 1e4);
    tpm[at] = sample.depth != 0 ? rounded(of.summed_depth / sample.depth * 1e6, 1e4) : 0;
    depth[at] = rounded(of.depth, 1e4);
    covered[at] = rounded(of.covered, 1e4);
    whole_counts[at] = (f64)whole_count(of.count, row, sample.cutoff);
  }
};
