// One text for work that a warp shares on the GPU, and that one thread does on the CPU.
// A kernel that uses FOR_EACH_WARP is launched on `lanes.warps(device, count)` items.
#pragma once
#include "../kernels/portable.cuh"

#if GPU
constexpr i32 LANES = 32;
#define LANE ((i32)threadIdx.x % LANES)
#define FOR_EACH_WARP(i) \
  for (i64 i = WORKER / LANES; i < items / LANES; i += (i64)gridDim.x * blockDim.x / LANES)
INLINE void sync_lanes() { __syncwarp(); }
INLINE u32 lanes_where(bool vote) { return __ballot_sync(ALL_LANES, vote); }
#else
constexpr i32 LANES = 1;
#define LANE 0
#define FOR_EACH_WARP(i) FOR_EACH(i)
INLINE void sync_lanes() {}
INLINE u32 lanes_where(bool vote) { return vote; }
#endif

// Gives each lane that `wants` one the next number from `count`, in the order of the lanes.
template <class T> INLINE T claim(bool wants, T& count) {
  u32 voters = lanes_where(wants);
  T mine = count + popcount(voters & ((1u << LANE) - 1));
  count += popcount(voters);
  return mine;
}
