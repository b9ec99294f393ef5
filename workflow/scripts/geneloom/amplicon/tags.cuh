// The layout of a sequence's tag, which tags.py describes.
#pragma once
#include "../kernels/portable.cuh"

constexpr i32 MOST_UNKNOWN = 3, PLACE_BITS = 14, ERRORS_SHIFT = MOST_UNKNOWN * PLACE_BITS;
constexpr i64 PLACE_MASK = (1 << PLACE_BITS) - 1, UNKNOWN_BASES = (1LL << ERRORS_SHIFT) - 1;
constexpr i64 UNMERGED = 1LL << 56, POOR = 1LL << 57, SHORTENED = 1LL << 58;
constexpr i64 MANY_UNKNOWN = 1LL << 59;
