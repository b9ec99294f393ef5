// Running sums over a warp. The CPU's warps have one lane.
#pragma once
#include "portable.cuh"

constexpr i32 LANES = GPU ? 32 : 1;

// The sum of `value` over the lanes up to this one; `total` gets the sum over all of them.
template <class T> INLINE T sum_through_lane(T value, T& total) {
#if GPU
  UNROLL for (i32 by = 1; by < 32; by *= 2) {
    T before = __shfl_up_sync(ALL_LANES, value, by);
    if (threadIdx.x % 32 >= by) value += before;
  }
  total = __shfl_sync(ALL_LANES, value, 31);
#else
  total = value;
#endif
  return value;
}
