// The kernels' view of strings.Strings.
#pragma once
#include "portable.cuh"

struct Strings {
  const u8* data;
  const i64* offsets;

  INLINE const u8* begin(i64 i) const { return data + offsets[i]; }
  INLINE i64 length(i64 i) const { return offsets[i + 1] - offsets[i]; }
};
