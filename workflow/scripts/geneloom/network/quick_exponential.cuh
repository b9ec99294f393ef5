#pragma once
#include "../kernels/functions.cuh"

// For x from -700 to 700, to nine digits. Unlike `exponential` it compiles to vector instructions.
INLINE f64 quick_exponential(f64 x) {
  constexpr f64 ROUNDER = 0x1.8p52;  // adding it leaves a whole number in the last bits
  const f64 twos = x * 1.4426950408889634 + ROUNDER, a = x - (twos - ROUNDER) * 0.6931471805599453;
  const f64 b = a * a, c = b * b;
  const f64 low = (1 + a) + b * (1.0 / 2 + a * (1.0 / 6));
  const f64 high = (1.0 / 24 + a * (1.0 / 120)) + b * (1.0 / 720 + a * (1.0 / 5040));
  return (low + c * (high + c * (1.0 / 40320))) * from_bits((bits_of(twos) + 1023) << 52);
}
