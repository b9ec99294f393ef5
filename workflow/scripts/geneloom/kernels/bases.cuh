// Letters as codes: A, C, G, T are 0 to 3, so that 3 - code is the complement, and N is 4.
#pragma once
#include "portable.cuh"

constexpr u32 BASE_N = 4;

// Folds case and reads U as T; any other letter is N.
INLINE u32 base_code(u8 letter) {
  constexpr u32 ACGTU = 1u << 1 | 1u << 3 | 1u << 7 | 1u << 20 | 1u << 21;
  constexpr u64 CODES = 1ull << 2 * 3 | 2ull << 2 * 7 | 3ull << 2 * 20 | 3ull << 2 * 21;
  u32 place = letter & 31;
  return (ACGTU >> place & 1) ? (u32)(CODES >> 2 * place) & 3 : BASE_N;
}

INLINE u32 complement(u32 code) { return code == BASE_N ? BASE_N : 3 - code; }

INLINE u8 base_letter(u32 code) { return (u8)(0x4e54474341ull >> 8 * code); }
