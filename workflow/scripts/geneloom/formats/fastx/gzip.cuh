// The framing of a gzip file (RFC 1952), and the search for a block in its middle. `data` has
// `size` bytes and 1,024 more that may be read; positions are in bits, and -1 stands for damage.
#pragma once
#include "huffman.cuh"

constexpr i64 SEARCHED_BYTES = 6;

INLINE i64 after_header(const u8* data, i64 size, i64 position) {
  enum { CHECKED = 2, EXTRA = 4, NAME = 8, COMMENT = 16, RESERVED = 0xe0 };
  i64 at = position / 8;
  u8 flags = data[at + 3];
  if (low_bits(load_word(data + at), 24) != 0x088b1f || flags & RESERVED) return -1;
  at += 10;
  if (flags & EXTRA) at += 2 + (u16)load_word(data + at);
  for (i32 field = NAME; field <= COMMENT; field *= 2)
    if (flags & field)
      while (at++ < size && data[at - 1]) continue;
  at += flags & CHECKED;
  return at < size ? 8 * at : -1;
}

// Writes the trailer's checksum and size to `stated`, and skips the zeros that may follow it.
INLINE i64 after_trailer(const u8* data, i64 size, i64 position, i64* stated) {
  i64 at = (position + 7) / 8;
  if (at + 8 > size) return -1;
  u64 trailer = load_word(data + at);
  stated[0] = (u32)trailer, stated[1] = trailer >> 32;
  for (at += 8; at < size && !data[at];) ++at;
  return 8 * at;
}

struct Stored {
  i64 at, length;
};

// The bytes of the stored block at `position`.
INLINE Stored stored_bytes(const u8* data, i64 size, i64 position) {
  i64 at = (position + 3 + 7) / 8;
  u32 lengths = load_word(data + at);
  i64 length = (u16)lengths;
  bool whole = (u16)(lengths ^ lengths >> 16) == 0xffff && at + 4 + length <= size;
  return {at + 4, whole ? length : -1};
}

// The bits of SEARCHED_BYTES bytes at which a dynamic block's kind and counts could stand.
INLINE u64 possible_starts(const u8* at) {
  u64 x = load_word(at);
  u64 too_many = (x >> 4 & x >> 5 & x >> 6 & x >> 7) | (x >> 9 & x >> 10 & x >> 11 & x >> 12);
  return low_bits(~x >> 1 & x >> 2 & ~too_many, 8 * SEARCHED_BYTES);
}

// The share of a 7-bit code's 128 leaves that four 3-bit word lengths take, modulo 256.
INLINE u32 leaves_of(u32 four) {
  u32 nibbles = (four & 7) | (four & 070) << 1 | (four & 0700) << 2 | (four & 07000) << 3;
  return __byte_perm(0x10204000, 0x01020408, nibbles) * 0x01010101u >> 24;
}

// Whether the word lengths that open a dynamic block's header could make a complete code.
INLINE bool opens_with_a_code(const u8* data, i64 position) {
  auto bits_at = [=](i64 at) { return load_word(data + (at >> 3)) >> (at & 7); };
  u64 lengths = low_bits(bits_at(position + 17), 3 * (4 + (bits_at(position + 13) & 15)));
  u32 leaves = 0;
  for (i32 shift = 0; shift < 60; shift += 12) leaves += leaves_of(lengths >> shift & 4095);
  return leaves == 128;
}

// Whether a dynamic block's header stands there, with two complete codes, as packers make them.
INLINE bool is_header(const u8* data, i64 position) {
  constexpr u32 FULL = 1 << 15;
  u32 length_space = 0, distance_space = 0;
  bool can_end = false;
  Bits bits(data, position + 3);
  bool read = read_header(bits, [&](u32 symbol, u32 length) {
    length_space += symbol < 288 ? FULL >> length : 0;
    distance_space += symbol < 288 ? 0 : FULL >> length;
    can_end |= symbol == 256;
    return length_space <= FULL;
  });
  return read && can_end && length_space == FULL && distance_space == FULL;
}
