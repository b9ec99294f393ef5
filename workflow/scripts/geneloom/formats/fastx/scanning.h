// What the parsers of sequence files share. They run on the host, beside the threads that inflate.
#pragma once
#include "read_rules.h"

// How a parser stopped; faults.Status has the same members in the same order.
enum Status {
  PARSED, NEEDS_TEXT, OUTPUT_FULL, ENDED,
  NO_HEADER, NO_ID, LONG_HEADER, LONG_SEQUENCE, BAD_LETTER, OTHER_TITLE, BAD_QUALITY,
  QUALITY_COUNT, CUT_SHORT, MATE_NAMES, NO_MATE,
};

using Bytes = u8 __attribute__((vector_size(32)));

// Tests that take one byte or a vector of them.
constexpr auto is_line_end = [](auto c) { return (c == '\n') | (c == '\r'); };
constexpr auto is_space = [](auto c) { return (c == ' ') | ((c >= '\t') & (c <= '\r')); };
constexpr auto is_not_acgtn = [](auto c) {
  auto small = c | 32;
  return (small != 'a') & (small != 'c') & (small != 'g') & (small != 't') & (small != 'n');
};

// The first byte in [at, end) that passes `test`, or `end`.
template <class Test> INLINE const u8* find(const u8* at, const u8* end, Test test) {
  for (; end - at >= 32; at += 32) {
    Bytes bytes;
    __builtin_memcpy(&bytes, at, 32);
    auto passed = test(bytes);
#ifdef __AVX2__
    using Chars = char __attribute__((vector_size(32)));
    if (u32 bits = __builtin_ia32_pmovmskb256((Chars)passed)) return at + trailing_zeros(bits);
#else
    u64 words[4];
    __builtin_memcpy(words, &passed, 32);
    for (i32 w = 0; w < 4; ++w)
      if (words[w]) return at + 8 * w + trailing_zeros(words[w]) / 8;
#endif
  }
  while (at < end && !test(*at)) ++at;
  return at;
}

INLINE const u8* skip_space(const u8* at, const u8* end) {
  while (at < end && is_space(*at)) ++at;
  return at;
}

// Where [begin, end) ends without its trailing white space.
INLINE const u8* before_space(const u8* begin, const u8* end) {
  while (end > begin && is_space(end[-1])) --end;
  return end;
}

// Whether UTF-8 text starts with one of the spaces that ASCII lacks, such as a no-break space.
INLINE bool starts_with_wide_space(const u8* at, const u8* end) {
  if (end - at >= 2 && at[0] == 0xc2) return at[1] == 0x85 || at[1] == 0xa0;
  if (end - at < 3 || at[0] >> 4 != 0xe || at[1] >> 6 != 2 || at[2] >> 6 != 2) return false;
  u32 point = (at[0] & 15) << 12 | (at[1] & 63) << 6 | (at[2] & 63);
  return (point >= 0x2000 && point <= 0x200a) || point == 0x1680 || point == 0x2028 ||
         point == 0x2029 || point == 0x202f || point == 0x205f || point == 0x3000;
}

// An id ends at any white space, or at a NUL.
INLINE const u8* id_end(const u8* at, const u8* end) {
  auto is_unusual = [](auto c) { return (c <= ' ') | (c > '~'); };
  while ((at = find(at, end, is_unusual)) < end && *at && !is_space(*at) &&
         !starts_with_wide_space(at, end))
    ++at;
  return at;
}

INLINE bool is_gap(u8 c) { return c == '-' || c == '.' || c == '~'; }
INLINE bool starts_comment(u8 c) { return c == ';' || c == '#'; }
