// The kernels' side of SampleCounts. For the host only.
#pragma once
#include "../abundance/measures.cuh"

struct Sample {
  const u32* rows;
  const u64* counts;
  const u64* aligned_bases;
  const u32* covered_bases;
};
