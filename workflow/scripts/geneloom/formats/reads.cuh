// The kernels' view of records.Reads.
#pragma once
#include "../kernels/portable.cuh"

struct Reads {
  const u8* text;
  const u32* name_start;
  const u32* name_length;
  const u32* bases_start;
  const u32* quality_start;
  const u32* length;
  bool paired;

  INLINE const u8* name(i64 read) const { return text + name_start[read]; }
  INLINE const u8* bases(i64 read) const { return text + bases_start[read]; }
  INLINE const u8* quality(i64 read) const { return text + quality_start[read]; }
};
