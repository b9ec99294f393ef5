// A few GPU threads that share a task of uneven size; on the CPU, one thread.
#pragma once
#include "packed.cuh"

// A kernel has CREW items for each of its tasks.
constexpr i32 CREW = GPU ? 8 : 1;

struct Crew {
  i64 task;
  i32 lane;

  INLINE explicit Crew(i64 item) : task((u64)item / CREW), lane((u64)item % CREW) {}

  // Every member's `value`, folded into one by an associative and commutative `combine`.
  template <class T, class Combine> INLINE T fold(T value, Combine combine) const {
#if GPU
    for (i32 step = 1; step < CREW; step *= 2)
      value = combine(value, __shfl_xor_sync(members(), value, step));
#endif
    return value;
  }
  template <class T> INLINE T most(T value) const {
    return fold(value, [](T a, T b) { return greater(a, b); });
  }
  INLINE i32 sum(i32 value) const {
    return fold(value, [](i32 a, i32 b) { return a + b; });
  }

  // A bit for each member that votes yes.
#if GPU
  INLINE u32 votes(bool yes) const {
    return (__ballot_sync(members(), yes) & members()) >> first_lane();
  }
  INLINE static u32 first_lane() { return threadIdx.x % 32 / CREW * CREW; }
  INLINE static u32 members() { return low_bits(CREW) << first_lane(); }
#else
  INLINE u32 votes(bool yes) const { return yes; }
#endif
};
