// Inflates a stretch of a gzip file, even before the text ahead of it is known.
//
// Then output is in 16-bit symbols: a byte, or 256 + i for byte i of the unknown 32 KB window,
// which `resolve` fills in later. Stretches meet at the starts of dynamic blocks, since those can
// be recognised. The idea is that of pugz (Kerbiriou and Chikhi, IPDPSW 2019).
#include "huffman.h"

constexpr i64 WINDOW = 32768;
constexpr i64 LONGEST_COPY = 258 + 32;

// `data` is followed by 1,024 readable bytes. Positions are in bits.
struct Stretch {
  const u8* data;
  i64 size;
  bool ends_file;
  bool starts_file;
  i64 start;  // of a block, or -1 to search for the first dynamic one before `limit`
  i64 limit;  // stop at the first dynamic block that starts here or later
};

// `symbols` starts with the window's own WINDOW symbols. A member that ends gets a row of three
// in `members`: the number of symbols before its end, and its trailer's checksum and size.
struct Room {
  void* symbols;
  i64 most_symbols;
  i64* members;
  i64 most_members;
};

// Whole blocks only. With damage, or too little data or room, `end` is short of the limit.
struct Progress {
  i64 start;
  i64 end;
  i64 symbols;
  i64 members;
  i64 finished;
};

template <class Symbol> INLINE void copy_match(Symbol* out, u32 length, u32 back) {
  constexpr u32 STEP = 16 * sizeof(Symbol);
  const Symbol* from = out - back;
  if (__builtin_expect(back >= 16, 1)) {
    __builtin_memcpy(out, from, STEP);
    for (u32 i = 16; i < length; i += 16) __builtin_memcpy(out + i, from + i, STEP);
  } else if (back == 1) {
    typedef Symbol Run __attribute__((vector_size(STEP)));
    Run run = Run{} + *from;
    for (u32 i = 0; i < length; i += 16) __builtin_memcpy(out + i, &run, STEP);
  } else {  // volatile, since vectorising so short a loop only slows it
    for (u32 i = 0; i < length; ++i) ((volatile Symbol*)out)[i] = from[i];
  }
}

template <class Symbol> struct Inflater {
  Stretch in;
  Room room;
  BlockCodes codes;
  i64 position, members;
  Symbol* out;

  Symbol* symbols() const { return (Symbol*)room.symbols; }

  bool coded_block(Bits bits) {
    const u8* data_end = in.data + in.size + 8;
    Symbol *to = out, *full = symbols() + room.most_symbols - LONGEST_COPY;
    bits.refill();
    Entry entry = codes.lengths.quick(bits.word);
    while (to < full && bits.next <= data_end) {
      if (entry & LITERAL) {
        UNROLL
        for (i32 n = 0; n < 3 && entry & LITERAL; ++n) {
          *to++ = entry >> 16;
          bits.drop(entry & 63);
          entry = codes.lengths.quick(bits.word);
        }
        bits.refill();
        continue;
      }
      if (__builtin_expect(entry & (LONGER | BLOCK_END | INVALID), 0)) {
        if (entry & INVALID) return false;
        if (entry & BLOCK_END) {
          out = to, position = bits.position(in.data) + (entry & 63);
          return true;
        }
        entry = codes.lengths.slow(bits.word);
        continue;
      }
      u32 length = take_value(bits, entry);
      entry = codes.distances.quick(bits.word);
      if (__builtin_expect(entry & (LONGER | INVALID), 0))
        if ((entry = codes.distances.slow(bits.word)) & INVALID) return false;
      u32 back = take_value(bits, entry);
      entry = codes.lengths.quick(bits.word);  // refill fills all 64 bits, and at most 48 are gone
      bits.refill();
      copy_match(to, length, back);
      to += length;
    }
    return false;
  }

  bool stored_block() {
    i64 at = (position + 3 + 7) / 8;
    u64 lengths = load_word(in.data + at);
    i64 length = (u16)lengths;
    if ((u16)(lengths ^ lengths >> 16) != 0xffff || at + 4 + length > in.size) return false;
    if (length > symbols() + room.most_symbols - out) return false;
    for (i64 i = 0; i < length; ++i) out[i] = in.data[at + 4 + i];
    out += length, position = 8 * (at + 4 + length);
    return true;
  }

  bool member_header() {
    enum { CHECKED = 2, EXTRA = 4, NAME = 8, COMMENT = 16, RESERVED = 0xe0 };
    i64 at = position / 8;
    u8 flags = in.data[at + 3];
    if (low_bits(load_word(in.data + at), 24) != 0x088b1f || flags & RESERVED) return false;
    at += 10;
    if (flags & EXTRA) at += 2 + (u16)load_word(in.data + at);
    for (i32 field = NAME; field <= COMMENT; field *= 2)
      if (flags & field)
        while (at++ < in.size && in.data[at - 1]) continue;
    position = 8 * (at + (flags & CHECKED));
    return position < 8 * in.size;
  }

  bool member_trailer() {
    i64 at = (position + 7) / 8;
    if (at + 8 > in.size || members == room.most_members) return false;
    i64* row = room.members + 3 * members++;
    u64 trailer = load_word(in.data + at);
    row[0] = out - symbols() - WINDOW, row[1] = (u32)trailer, row[2] = trailer >> 32;
    for (at += 8; at < in.size && !in.data[at];) ++at;
    position = 8 * at;
    return true;
  }

  Progress run(i64 start) {
    Progress done{start, start};
    position = start, members = 0, out = symbols() + WINDOW;
    auto reached = [&](bool finished) {
      return Progress{start, position, out - symbols() - WINDOW, members, finished};
    };
    if (in.starts_file && !member_header()) return done;
    while (position < 8 * in.size) {
      Bits bits(in.data, position);
      u32 last = bits.take(1), kind = bits.take(2);
      done = reached(false);
      if (kind == 2 && position >= in.limit) break;
      bool whole = kind == 0   ? stored_block()
                   : kind == 1 ? codes.build_fixed() && coded_block(bits)
                               : kind == 2 && codes.read(bits) && coded_block(bits);
      if (!whole || (last && !member_trailer())) break;
      if (last && position == 8 * in.size && in.ends_file) return reached(true);
      if (last && !member_header()) break;
    }
    return done;
  }
};

// The share of a 7-bit code's 128 leaves that four 3-bit word lengths take.
struct Leaves {
  u16 of[1 << 12];

  constexpr Leaves() : of() {
    for (u32 four = 1; four < 1 << 12; ++four) of[four] = of[four >> 3] + (128 >> (four & 7) & 127);
  }
};

// Whether the word lengths that open a dynamic block's header at `position` make a complete code.
INLINE bool opens_with_a_code(const u8* data, i64 position) {
  static constexpr Leaves LEAVES;
  auto bits_at = [=](i64 at) { return load_word(data + at / 8) >> at % 8; };
  u64 lengths = low_bits(bits_at(position + 17), 3 * (4 + (bits_at(position + 13) & 15)));
  u32 leaves = 0;
  for (i32 shift = 0; shift < 60; shift += 12) leaves += LEAVES.of[lengths >> shift & 4095];
  return leaves == 128;
}

// Each kernel is launched on one item. This one writes bytes, after a window that is known.
KERNEL(inflate_bytes, Stretch in, Room room, Progress* progress) {
  *progress = Inflater<u8>{in, room}.run(in.start);
}

// A start that the search finds may be false: it holds only if the stretch before ends there.
KERNEL(inflate_symbols, Stretch in, Room room, Progress* progress) {
  Inflater<u16> inflater{in, room};
  for (i64 i = 0; i < WINDOW; ++i) inflater.symbols()[i] = 256 + i;
  *progress = in.start >= 0 ? inflater.run(in.start) : Progress{-1, -1};
  i32 attempts = in.start >= 0 ? 0 : 4;
  for (i64 byte = 0; attempts && byte < lesser(in.size, in.limit / 8); byte += 6) {
    u64 x = load_word(in.data + byte);
    u64 too_many = (x >> 4 & x >> 5 & x >> 6 & x >> 7) | (x >> 9 & x >> 10 & x >> 11 & x >> 12);
    for (u64 starts = low_bits(~x >> 1 & x >> 2 & ~too_many, 48); starts; starts &= starts - 1) {
      i64 start = 8 * byte + trailing_zeros(starts);
      if (!opens_with_a_code(in.data, start)) continue;
      if (Bits bits(in.data, start + 3); !inflater.codes.read(bits)) continue;
      *progress = inflater.run(start);
      if (progress->end > start || !--attempts) return;
    }
  }
}

// Symbols to bytes. `bytes_of` holds the bytes 0 to 255 and then the window.
KERNEL(resolve, const u16* symbols, i64 count, const u8* bytes_of, u8* __restrict__ text) {
  constexpr i64 RUN = 32;
  i64 at = 0;
  for (; at + RUN <= count; at += RUN) {
    u16 any = 0;
    for (i64 i = 0; i < RUN; ++i) any |= symbols[at + i], text[at + i] = symbols[at + i];
    if (any < 256) continue;
    UNROLL
    for (i64 i = 0; i < RUN; ++i) ((volatile u8*)text)[at + i] = bytes_of[symbols[at + i]];
  }
  for (; at < count; ++at) text[at] = bytes_of[symbols[at]];
}
