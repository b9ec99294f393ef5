// Counts the reads that a step leaves.
#include "../kernels/portable.cuh"

// Adds to `counts[step]` how many of every `stride`th 32-bit value are not 0.
KERNEL(count_left, const void* values, i32 stride, i32 step, i64* counts) {
  const u32* words = (const u32*)values;
  i64 left = 0;
  FOR_EACH(i) left += words[i * stride] != 0;
  if (left) atomic_add(counts + step, left);
}
