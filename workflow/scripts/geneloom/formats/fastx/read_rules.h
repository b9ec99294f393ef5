// What the host's parsers and the GPU's must agree on.
#pragma once
#include "../../kernels/portable.cuh"

struct Rules {
  i64 longest_header;
  i64 longest_read;
  bool phred64;
  bool whole_headers;  // a read's name is its whole header, not just its id
};

// IUPAC letters in either case, and the X that masking programs write.
INLINE bool is_nucleotide(u8 c) {
  constexpr u32 OTHERS = 1 << ('e' - 'a') | 1 << ('f' - 'a') | 1 << ('i' - 'a') | 1 << ('j' - 'a') |
                         1 << ('l' - 'a') | 1 << ('o' - 'a') | 1 << ('p' - 'a') | 1 << ('q' - 'a');
  u32 place = (c | 32) - 'a';
  return place < 'z' - 'a' && !(OTHERS >> place & 1);
}

// Of two ids of `size` bytes that agree up to the last: the length of their shared name, or 0.
// Mates' ids are equal, or end in 1 to 4 after "/", or in 1 and 2 after "." or "_".
INLINE i64 shared_name_length(const u8* a, const u8* b, i64 size) {
  u8 first = a[size - 1], second = b[size - 1], mark = size > 2 ? a[size - 2] : 0;
  if (first == second) return size;
  bool numbered = mark == '/' ? first >= '1' && first <= '4' && second >= '1' && second <= '4'
                              : (mark == '.' || mark == '_') && first == '1' && second == '2';
  return numbered ? size - 2 : 0;
}
