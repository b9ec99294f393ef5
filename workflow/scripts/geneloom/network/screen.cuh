// A quick look at many correlations, in 16 bits: half floats for the GPU's matrix units, and
// multiples of 1 / 32767 on the CPU. It may differ between devices, since it only picks the pairs
// whose exact correlation is worth computing. A coarse row is padded with zeros to COARSE_STEP.
#pragma once
#include "../kernels/functions.cuh"

constexpr i32 COARSE_STEP = 32, SQUARE = 64;

// Bit j % 64 of word [i, j / 64] of `bits` is set if coarse rows a[i] and b[j] give `least` or more,
// in either sign.
// Bits past the last row of b mean nothing.
struct Screen {
  const u16* a;
  const u16* b;
  i64 a_count;
  i64 b_count;
  i64 width;
  f32 least;
  u64* bits;
  INLINE const u16* row_of_a(i64 i) const { return a + lesser(i, a_count - 1) * width; }
  INLINE const u16* row_of_b(i64 j) const { return b + lesser(j, b_count - 1) * width; }
  INLINE i64 words() const { return (b_count + SQUARE - 1) / SQUARE; }
};

#if GPU
// Scaled so, a half float's exponent is the low end of an f64's.
INLINE u16 coarse(f64 x) { return (x < 0) << 15 | (bits_of(fabs(x) * 0x1p-1008) + (1ull << 41)) >> 42; }

// Adds 16 x 8 products of 8 terms each to `sums`. Of the four lanes that hold a row, each gives two
// terms: `upper` of a row of a, `lower` of the row 8 further down, and `across` of a row of b.
INLINE void add_products(f32 (&sums)[4], u32 upper, u32 lower, u32 across) {
#if __CUDA_ARCH__ >= 750
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(upper), "r"(lower), "r"(across));
#else
  auto fine = [](u32 x) { return (f32)(from_bits((u64)(x & 0x8000) << 48 | (u64)(x & 0x7fff) << 42) * 0x1p1008); };
  for (i32 part = 0; part < 4; ++part) {
    u64 a = __shfl_sync(ALL_LANES, (u64)lower << 32 | upper, part, 4);
    for (i32 column = 0; column < 2; ++column) {
      u32 b = __shfl_sync(ALL_LANES, across, (threadIdx.x % 4 * 2 + column) * 4 + part);
      for (i32 term = 0; term < 4; ++term) sums[term / 2 * 2 + column] += fine(a >> 16 * term) * fine(b >> term % 2 * 16);
    }
  }
#endif
}

INLINE void add_products(f32 (&sums)[4], uint2 upper, uint2 lower, uint2 across) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(across.x), "r"(across.y));
#else
  add_products(sums, upper.x, lower.x, across.x), add_products(sums, upper.y, lower.y, across.y);
#endif
}

// A block takes 2 x 2 squares, and a warp one of them. The order of a sum's terms is free, so each
// lane feeds the matrix unit straight from its own 16 bytes of a row.
BOUNDED_KERNEL(128, 2, screen, Screen job) {
  i32 warp = threadIdx.x / 32, row = threadIdx.x % 32 / 4, part = threadIdx.x % 4;
  i64 blocks_down = (job.a_count + 2 * SQUARE - 1) / (2 * SQUARE);
  i64 top = (blockIdx.x % blocks_down * 2 + warp / 2) * SQUARE;
  i64 left = (blockIdx.x / blocks_down * 2 + warp % 2) * SQUARE;
  if (top >= job.a_count || left >= job.b_count) return;
  f32 sums[4][8][4] = {};
  for (i32 at = part * 8; at < job.width; at += COARSE_STEP) {
    uint4 a[8];
    UNROLL for (i32 i = 0; i < 8; ++i) a[i] = *(const uint4*)(job.row_of_a(top + 8 * i + row) + at);
    UNROLL for (i32 j = 0; j < 8; ++j) {
      uint4 b = *(const uint4*)(job.row_of_b(left + 8 * j + row) + at);
      UNROLL for (i32 i = 0; i < 4; ++i) {
#if __CUDA_ARCH__ < 750  // with no matrix unit, a branch costs less than a product
        if (top + 16 * i >= job.a_count || left + 8 * j >= job.b_count) continue;
#endif
        uint4 upper = a[2 * i], lower = a[2 * i + 1];
        add_products(sums[i][j], uint2{upper.x, upper.y}, uint2{lower.x, lower.y}, uint2{b.x, b.y});
        add_products(sums[i][j], uint2{upper.z, upper.w}, uint2{lower.z, lower.w}, uint2{b.z, b.w});
      }
    }
  }
  auto passes = [&](f32 r) -> u64 { return (r < 0 ? -r : r) >= job.least; };
  UNROLL for (i32 i = 0; i < 8; ++i) {
    u64 word = 0;
    UNROLL for (i32 j = 0; j < 16; ++j)
      word |= passes(sums[i / 2][j / 2][i % 2 * 2 + j % 2]) << (j / 2 * 8 + j % 2);
    word <<= 2 * part;
    word |= __shfl_xor_sync(ALL_LANES, word, 1), word |= __shfl_xor_sync(ALL_LANES, word, 2);
    i64 down = top + 8 * i + row;
    if (part == 0 && down < job.a_count) job.bits[down * job.words() + left / SQUARE] = word;
  }
}
#else
constexpr f32 ONE = 32767;

INLINE u16 coarse(f64 x) { return (i16)__builtin_rint(x * ONE); }

// Each word holds two terms of a row.
#if defined(__AVX2__)
constexpr i32 WORDS = 8;
#else
constexpr i32 WORDS = 4;
#endif
typedef i32 Words __attribute__((vector_size(4 * WORDS)));
typedef i16 Terms __attribute__((vector_size(4 * WORDS)));

INLINE Words products(i32 a, Words b) {
#if defined(__AVX2__)
  return __builtin_ia32_pmaddwd256((Terms)(a + Words{}), (Terms)b);
#else
  return (i16)a * (b << 16 >> 16) + (a >> 16) * (b >> 16);
#endif
}

// An item is 2 x 2 squares. A few rows of b are turned on their side, then meet every row of a.
// The rows have length 1, so no sum overflows.
KERNEL(screen, Screen job) {
  constexpr i32 SIDE = 2 * SQUARE, DOWN = 4, ACROSS = 2 * WORDS, DEPTH = 256;
  i64 items_down = (job.a_count + SIDE - 1) / SIDE, length = job.width / 2;
  i32 least = greater(job.least, -1.0f) * ONE * ONE;
  Words turned[DEPTH][2], sums[SIDE][2];
  FOR_EACH(item) {
    i64 top = item % items_down * SIDE, left = item / items_down * SIDE;
    i32 rows = lesser<i64>(SIDE, job.a_count - top);
    for (i64 column = left; column < lesser(left + SIDE, job.b_count); column += ACROSS) {
      for (i64 at = 0; at < length; at += DEPTH) {
        i64 depth = lesser<i64>(DEPTH, length - at);
        for (i32 j = 0; j < ACROSS; ++j) {
          const i32* b = (const i32*)job.row_of_b(column + j) + at;
          for (i32 k = 0; k < depth; ++k) ((i32*)turned[k])[j] = b[k];
        }
        for (i32 row = 0; row < rows; row += DOWN) {
          const i32* a[DOWN];
          Words own[2 * DOWN];
          UNROLL for (i32 i = 0; i < DOWN; ++i) a[i] = (const i32*)job.row_of_a(top + row + i) + at;
          UNROLL for (i32 n = 0; n < 2 * DOWN; ++n) own[n] = at ? sums[row + n / 2][n % 2] : Words{};
          for (i64 k = 0; k < depth; ++k) {
            UNROLL for (i32 n = 0; n < 2 * DOWN; ++n) own[n] += products(a[n / 2][k], turned[k][n % 2]);
          }
          UNROLL for (i32 n = 0; n < 2 * DOWN; ++n) sums[row + n / 2][n % 2] = own[n];
        }
      }
      for (i32 row = 0; row < rows; ++row) {
        const i32* sum = (const i32*)sums[row];
        u32 marks = 0;
        _Pragma("GCC unroll 1") for (i32 j = 0; j < ACROSS; ++j)
          marks |= (u32)((sum[j] >= least) | (-sum[j] >= least)) << j;
        u64& word = job.bits[(top + row) * job.words() + column / SQUARE];
        word = (column % SQUARE ? word : 0) | (u64)marks << column % SQUARE;
      }
    }
  }
}
#endif
