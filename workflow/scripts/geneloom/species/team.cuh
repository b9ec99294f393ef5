// The lanes that work on one gene, and how they share out a row of 128 values.
#pragma once
#include "../kernels/warp.cuh"

// Most genes are seen in a few samples, and a whole warp would repeat their scalar work 32 times.
// On the CPU, a team is one thread.
using GeneTeam = Subwarp<8>;
#define MEMBER (LANE & (GeneTeam::WIDTH - 1))

#if GPU
template <class T> INLINE T from_member(T value, i32 member) {
  return __shfl_sync(GeneTeam::members(), value, member, GeneTeam::WIDTH);
}
INLINE void sync_team() { __syncwarp(GeneTeam::members()); }
#else
template <class T> INLINE T from_member(T value, i32) { return value; }
INLINE void sync_team() {}
#endif

// A row is dealt out to the members in runs, so that their wide loads touch neighbouring bytes.
constexpr i32 ROW = 128, RUN = 8, PER_MEMBER = ROW / GeneTeam::WIDTH, RUNS = PER_MEMBER / RUN;
INLINE i32 place_in_row(i32 at) {
  return GPU ? (at / RUN * GeneTeam::WIDTH + MEMBER) * RUN + at % RUN : at;
}

// A member's part of a row that is aligned to 16 bytes.
template <class T> struct RowPart {
#if GPU
  struct alignas(16) Run {
    T values[RUN];
  } runs[RUNS];
  INLINE explicit RowPart(const T* row) {
    UNROLL
    for (i32 run = 0; run < RUNS; ++run)
      runs[run] = ((const Run*)row + MEMBER)[run * GeneTeam::WIDTH];
  }
  INLINE T operator[](i32 at) const { return runs[at / RUN].values[at % RUN]; }
#else
  const T* values;
  INLINE explicit RowPart(const T* row) : values(row) {}
  INLINE T operator[](i32 at) const { return values[at]; }
#endif
};

// A member's part of the sum of some rows of 16 bits, which stays in registers.
// `add_times` is for rows with no negative value, and must not be mixed with the others.
struct ShortSums {
#if GPU
  u32 pairs[PER_MEMBER / 2] = {};
  template <class Combine> INLINE void combine_with(const i16* row, Combine combine) {
    UNROLL
    for (i32 run = 0; run < RUNS; ++run) {
      uint4 loaded = ((const uint4*)row + MEMBER)[run * GeneTeam::WIDTH];
      u32 terms[] = {loaded.x, loaded.y, loaded.z, loaded.w};
      UNROLL
      for (i32 at = 0; at < 4; ++at) pairs[4 * run + at] = combine(pairs[4 * run + at], terms[at]);
    }
  }
  INLINE void add(const i16* row) {
    combine_with(row, [](u32 sum, u32 term) { return __vadd2(sum, term); });
  }
  INLINE void subtract(const i16* row) {
    combine_with(row, [](u32 sum, u32 term) { return __vsub2(sum, term); });
  }
  INLINE void add_times(const i16* row, i32 times) {
    combine_with(row, [=](u32 sum, u32 term) { return sum + times * term; });
  }
  INLINE void move_to(i32* wide, i32 times) {
    UNROLL
    for (i32 at = 0; at < PER_MEMBER / 2; ++at) {
      wide[2 * at] += times * (i16)pairs[at], wide[2 * at + 1] += times * ((i32)pairs[at] >> 16);
      pairs[at] = 0;
    }
  }
#else
  typedef i16 Vector __attribute__((vector_size(32), aligned(2)));
  Vector sums[8] = {};
  INLINE void add(const i16* row) { add_times(row, 1); }
  INLINE void subtract(const i16* row) { add_times(row, -1); }
  INLINE void add_times(const i16* row, i16 times) {
    UNROLL
    for (i32 at = 0; at < 8; ++at) sums[at] += ((const Vector*)row)[at] * times;
  }
  INLINE void move_to(i32* wide, i32 times) {
    i16 flat[ROW];
    UNROLL
    for (i32 at = 0; at < 8; ++at) ((Vector*)flat)[at] = sums[at], sums[at] = Vector{};
    for (i32 at = 0; at < ROW; ++at) wide[at] += times * flat[at];
  }
#endif
};

// Before a loop over a member's values. The GPU must unroll it to keep them in registers, and the
// CPU must not, or it would not run it as vector operations.
#if GPU
#define VECTOR UNROLL
#else
#define VECTOR _Pragma("GCC unroll 1")
#endif
