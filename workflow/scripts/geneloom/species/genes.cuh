// What is known of each gene.
#pragma once
#include "../kernels/portable.cuh"

constexpr i32 NONE = -1;  // the group of a gene that follows no profile

struct Genes {
  const i64* reads;
  i32* log_alone;  // the evidence that it follows no profile
  i32* group;      // as last drawn
  bool* is_core;   // it was drawn as a core gene, and so is part of its group's profile
  i32* likeliest;  // group
  f32* certainty;  // of that
  i32* core_odds;  // there, as a logarithm
};
