// The bits and the codes of a DEFLATE stream (RFC 1951).
#pragma once
#include "../../kernels/portable.cuh"

constexpr i32 WINDOW = 32768;  // the farthest that a match reaches back

INLINE u64 low_bits(u64 word, u32 count) { return word & ((1ull << count) - 1); }

// Eight bytes from any address.
INLINE u64 load_word(const u8* at) {
  const u64* aligned = (const u64*)((u64)at & ~7ull);
  u32 shift = (u64)at % 8 * 8;
  return aligned[0] >> shift | aligned[1] << 1 << (63 - shift);
}

// Reads aligned `data` up to 16 bytes ahead of its position, so that no load is waited for.
struct Bits {
  const u32* next;
  u32 loaded;  // what `next` points to
  u64 word = 0;
  u32 count = 0;

  INLINE Bits(const u8* data, i64 position) : next((const u32*)data + position / 32), loaded(*next) {
    refill();
    drop(position % 32);
    refill();
  }
  INLINE i64 position(const u8* data) const { return 32 * (next - (const u32*)data) - count; }
  // Afterwards `word` holds at least 32 bits.
  INLINE void refill() {
    if (count < 32) word |= (u64)loaded << count, count += 32, loaded = *++next;
  }
  INLINE void drop(u32 bits) { word >>= bits, count -= bits; }
  INLINE u32 take(u32 bits) {
    u32 value = low_bits(word, bits);
    drop(bits);
    return value;
  }
};

// What a code word stands for: from the low end, a byte with its bits and the extra bits after it,
// 4 bits with its own bits alone, the flags below, and 16 bits of value.
using Entry = u32;
constexpr Entry LITERAL = 1 << 12, BLOCK_END = 1 << 13, INVALID = 1 << 14, LONGER = 1 << 15;

INLINE u32 take_value(Bits& bits, Entry entry) {
  u32 extra = ((u32)bits.word & ~(~0u << (entry & 31))) >> (entry >> 8 & 15);
  bits.drop(entry & 63);
  return (entry >> 16) + extra;
}

INLINE Entry plain_symbol(u32 symbol) { return symbol << 16; }

INLINE Entry literal_or_length(u32 symbol) {
  if (symbol <= 256) return symbol < 256 ? symbol << 16 | LITERAL : BLOCK_END;
  if (symbol >= 285) return symbol == 285 ? 258 << 16 : INVALID;
  u32 rank = symbol - 257, extra = rank < 8 ? 0 : rank / 4 - 1;
  return (3 + (rank < 8 ? rank : (4 + rank % 4) << extra)) << 16 | extra;
}

INLINE Entry distance(u32 symbol) {
  if (symbol >= 30) return INVALID;
  u32 extra = symbol < 4 ? 0 : symbol / 2 - 1;
  return (1 + (symbol < 4 ? symbol : (2 + symbol % 2) << extra)) << 16 | extra;
}

// Words of up to TABLE_BITS are looked up; longer ones, which are rare, are counted out.
template <u32 TABLE_BITS, u32 SYMBOLS> struct Code {
  static constexpr u32 LONGEST = 15;
  Entry table[1 << TABLE_BITS];
  Entry in_order[SYMBOLS];
  u16 words_of_length[LONGEST + 1];
  u16 short_words, first_long_prefix;  // how many the table holds, and the least prefix that it lacks

  // False unless the lengths make a complete code, or one of at most a single one-bit word.
  template <Entry (*meaning)(u32)> INLINE bool build(const u8* lengths) {
    u32 starts[LONGEST + 2] = {}, space = 0;
    for (u16& words : words_of_length) words = 0;
    for (u32 s = 0; s < SYMBOLS; ++s) ++words_of_length[lengths[s]];
    for (u32 length = 1; length <= LONGEST; ++length) {
      starts[length + 1] = starts[length] + words_of_length[length];
      space += words_of_length[length] << (LONGEST - length);
    }
    u32 words = starts[LONGEST + 1];
    if (space != 1 << LONGEST && (words > 1 || words != words_of_length[1])) return false;
    for (u32 s = 0; s < SYMBOLS; ++s)
      if (lengths[s]) in_order[starts[lengths[s]]++] = meaning(s) + lengths[s] * 0x101;

    table[0] = LONGER;
    u32 word = 0, rank = 0;
    for (u32 length = 1; length <= TABLE_BITS; ++length, word <<= 1) {
      for (u32 half = 1 << (length - 1), i = 0; i < half; ++i) table[half + i] = table[i];
      for (u32 n = words_of_length[length]; n; --n)
        table[reverse_bits(word++) >> (32 - length)] = in_order[rank++];
    }
    short_words = rank, first_long_prefix = word / 2;
    return true;
  }

  INLINE Entry quick(u64 word) const { return table[(u32)word % (1 << TABLE_BITS)]; }

  INLINE Entry find(u32 word) const {
    if (Entry entry = quick(word); !(entry & LONGER)) return entry;
    u32 rank = short_words, offset = (reverse_bits(word) >> (32 - TABLE_BITS)) - first_long_prefix;
    word >>= TABLE_BITS;
    for (u32 length = TABLE_BITS + 1; length <= LONGEST; ++length, word >>= 1) {
      offset = 2 * offset + (word & 1);
      if (offset < words_of_length[length]) return in_order[rank + offset];
      offset -= words_of_length[length], rank += words_of_length[length];
    }
    return INVALID;
  }
};

// Reads a dynamic block's header after its first three bits, which is less than 600 bytes. Calls
// `found(symbol, length)` for each word, with distance symbols from 288 on, until it says false.
template <class Found> INLINE bool read_header(Bits& bits, Found found) {
  constexpr u8 ORDER[] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
  u32 length_symbols = 257 + bits.take(5), distance_symbols = 1 + bits.take(5);
  u32 listed = 4 + bits.take(4), symbols = length_symbols + distance_symbols;
  if (length_symbols > 286 || distance_symbols > 30) return false;
  u8 header_lengths[19];
  UNROLL
  for (u32 i = 0; i < 19; ++i) bits.refill(), header_lengths[ORDER[i]] = bits.take(i < listed ? 3 : 0);
  Code<7, 19> header;
  if (!header.build<plain_symbol>(header_lengths)) return false;
  for (u32 s = 0, length = 0; s < symbols;) {
    bits.refill();
    Entry entry = header.quick(bits.word);
    u32 symbol = take_value(bits, entry), repeats = 1;
    if (entry & LONGER || (symbol == 16 && s == 0)) return false;
    if (symbol >= 16) repeats = symbol == 18 ? 11 + bits.take(7) : 3 + bits.take(symbol - 14);
    if (repeats > symbols - s) return false;
    length = symbol < 16 ? symbol : symbol == 16 ? length : 0;
    for (u32 i = s; length && i < s + repeats; ++i)
      if (!found(i < length_symbols ? i : i - length_symbols + 288, length)) return false;
    s += repeats;
  }
  return true;
}

struct BlockCodes {
  Code<10, 288> lengths;
  Code<8, 32> distances;
  u8 word_lengths[288 + 32];

  // For a fixed block, or from the header of a dynamic one.
  INLINE bool build(bool fixed, Bits& bits) {
    for (u32 s = 0; s < sizeof word_lengths; ++s)
      word_lengths[s] = !fixed ? 0 : s < 144 ? 8 : s < 256 ? 9 : s < 280 ? 7 : s < 288 ? 8 : 5;
    auto keep = [&](u32 symbol, u32 length) { return word_lengths[symbol] = length, true; };
    return (fixed || read_header(bits, keep)) && lengths.build<literal_or_length>(word_lengths) &&
           distances.build<distance>(word_lengths + 288);
  }
};
