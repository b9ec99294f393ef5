// Inflates a stretch of a gzip file, even before the text ahead of it is known.
//
// Then output is in 16-bit symbols: a byte, or 256 + i for byte i of the unknown 32 KB window,
// which `resolve` fills in later. Stretches meet at the starts of dynamic blocks, since those can
// be recognised. The idea is that of pugz (Kerbiriou and Chikhi, IPDPSW 2019).
#include "gzip.h"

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
    auto [at, length] = stored_bytes(in.data, in.size, position);
    if (length < 0) return false;
    if (length > symbols() + room.most_symbols - out) return false;
    for (i64 i = 0; i < length; ++i) out[i] = in.data[at + i];
    out += length, position = 8 * (at + length);
    return true;
  }

  bool member_header() { return (position = after_header(in.data, in.size, position)) >= 0; }

  bool member_trailer() {
    if (members == room.most_members) return false;
    i64* row = room.members + 3 * members++;
    row[0] = out - symbols() - WINDOW;
    return (position = after_trailer(in.data, in.size, position, row + 1)) >= 0;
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
  for (i64 byte = 0; attempts && byte < lesser(in.size, in.limit / 8); byte += SEARCHED_BYTES) {
    for (u64 starts = possible_starts(in.data + byte); starts; starts &= starts - 1) {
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
