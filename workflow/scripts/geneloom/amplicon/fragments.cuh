// The kernels' view of fragments.Fragments.
#pragma once
#include "../kernels/bases.cuh"

struct Mate {
  const u8* letters;
  const u8* qualities;
  i32 length;
};

struct Fragments {
  const u8* text;
  u32* bases_start;
  u32* quality_start;
  u32* length;

  INLINE Mate mate(i64 i) const {
    return {text + bases_start[i], text + quality_start[i], (i32)length[i]};
  }
  INLINE Mate forward(i64 fragment) const { return mate(2 * fragment); }
  INLINE Mate reverse(i64 fragment) const { return mate(2 * fragment + 1); }
};
