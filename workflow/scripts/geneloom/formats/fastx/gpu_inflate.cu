// Inflates a gzip file with a warp for each stretch between starts of dynamic blocks, which can be
// recognised anywhere. The 32 KB before a stretch are not known yet, so output is in 16-bit
// symbols: a byte, or 256 + i for byte i of that window, which is resolved afterwards. The idea is
// that of pugz (Kerbiriou and Chikhi, IPDPSW 2019).
#include "coded_block.cuh"
#include "gzip.cuh"

struct Chunk {
  const u8* data;
  i64 size;
  bool starts_file;
};

// A block of threads finds the first dynamic block in each `step` bytes, or gives -1. It gathers
// likely places, then reads their headers side by side. A few starts that it finds are false.
KERNEL(find_starts, Chunk in, i64 step, i64* starts) {
  constexpr i32 MOST_LIKELY = 256, NONE = 0x7fffffff;
  __shared__ i32 likely[MOST_LIKELY], count, first;
  const u8* data = in.data + blockIdx.x * step;
  i32 size = lesser(step, in.size - blockIdx.x * step);
  i32 row = blockDim.x * SEARCHED_BYTES, round = 20 * row;  // about one likely place a thread
  if (threadIdx.x == 0) first = NONE;
  for (i32 begin = 0; begin < size; begin += round) {
    if (threadIdx.x == 0) count = 0;
    __syncthreads();
    for (i32 at = begin + threadIdx.x * SEARCHED_BYTES; at < lesser(size, begin + round); at += row)
      for (u64 bits = possible_starts(data + at); bits; bits &= bits - 1)
        if (i32 start = 8 * at + trailing_zeros(bits); opens_with_a_code(data, start))
          if (i32 slot = atomic_add(&count, 1); slot < MOST_LIKELY) likely[slot] = start;
    __syncthreads();
    bool found = false;
    for (i32 slot = threadIdx.x; slot < lesser(count, MOST_LIKELY); slot += blockDim.x)
      if (likely[slot] < 8 * size && is_header(data, likely[slot]))
        atomic_min(&first, likely[slot]), found = true;
    if (__syncthreads_or(found)) break;
  }
  if (threadIdx.x == 0) starts[blockIdx.x] = first == NONE ? -1 : 8 * (blockIdx.x * step) + first;
}

// Stretch s runs from bit `starts[s]` to the next start, and its symbols from `rooms[s]` on.
struct Stretches {
  const i64* starts;
  const i64* rooms;
  u16* symbols;
};

// `rows` gets, in no order: stretch, symbols of it before the member's end, checksum, size.
struct Members {
  i64* rows;
  i64 most;
  i64* count;
};

struct WarpInflater {
  BlockCodes& codes;
  const u8* data;
  i64 position, limit;
  Output out;

  INLINE Outcome block(u32 kind, i64 size) {
    if (kind == 0) {
      Stored stored = stored_bytes(data, size, position);
      if (stored.length < 0) return MISSED_END;
      if (stored.length > out.room - out.written) return NO_ROOM;
      for (i32 i = LANE; i < stored.length; i += 32) out.symbols[out.written + i] = data[stored.at + i];
      out.written += stored.length, position = 8 * (stored.at + stored.length);
      sync_lanes();
      return GOOD;
    }
    sync_lanes();
    if (LANE == 0) {
      Bits bits(data, position + 3);
      bool known = kind != 3 && codes.build(kind == 1, bits);
      position = known ? bits.position(data) : -1;
    }
    sync_lanes();
    position = from_lane(position, 0);
    return position < 0 || position > limit ? MISSED_END : coded_block(codes, data, position, limit, out);
  }
};

// A block of one warp gives each stretch's number of symbols, or an Outcome below 0. A stretch may
// end with the data only if a member does.
KERNEL(inflate, Chunk in, Stretches stretches, Members members, i64* counts) {
  __shared__ BlockCodes codes;
  i64 s = blockIdx.x, limit = stretches.starts[s + 1];
  i32 lane = threadIdx.x, room = stretches.rooms[s + 1] - stretches.rooms[s];
  u16* out = stretches.symbols + stretches.rooms[s];
  WarpInflater warp{codes, in.data, stretches.starts[s], limit, {out, 0, room}};
  i64& position = warp.position;
  Outcome outcome = GOOD;
  bool between_members = in.starts_file && s == 0;
  while (outcome == GOOD && position >= 0 && position < limit) {
    if (between_members) {
      position = after_header(in.data, in.size, position), between_members = false;
      continue;
    }
    u32 head = load_word(in.data + position / 8) >> position % 8;
    if ((outcome = warp.block(head >> 1 & 3, in.size)) != GOOD || !(head & 1)) continue;
    i64 stated[2], row = lane ? 0 : atomic_add(members.count, 1);
    position = after_trailer(in.data, in.size, position, stated), between_members = true;
    if (lane == 0 && row < members.most) {
      i64* to = members.rows + 4 * row;
      to[0] = s, to[1] = warp.out.written, to[2] = stated[0], to[3] = stated[1];
    }
  }
  bool exact = position == limit && between_members == (limit == 8 * in.size);
  if (lane == 0) counts[s] = outcome != GOOD ? outcome : exact ? warp.out.written : MISSED_END;
}

// Stretch s becomes the text from `places[s]` to the next place; WINDOW bytes precede the first.
// A thread has AT_ONCE loads in flight.
template <i32 AT_ONCE> INLINE void resolve(const u16* symbols, u8* text, i32 first, i32 end) {
  const u8* window = text - 256 - WINDOW;
  for (i32 at = first + threadIdx.x / 32 * 32 * AT_ONCE + LANE; at < end; at += AT_ONCE * blockDim.x) {
    u32 values[AT_ONCE];
    UNROLL
    for (i32 i = 0; i < AT_ONCE; ++i) values[i] = 32 * i < end - at ? (symbols + at)[32 * i] : 0;
    UNROLL
    for (i32 i = 0; i < AT_ONCE; ++i)
      if (values[i] >= 256) values[i] = window[values[i]];
    UNROLL
    for (i32 i = 0; i < AT_ONCE; ++i)
      if (32 * i < end - at) (text + at)[32 * i] = values[i];
  }
}

// One block writes the last WINDOW bytes of each of `count` stretches, since each needs the last.
BOUNDED_KERNEL(1024, 1, resolve_tails, Stretches stretches, i64 count, const i64* places, u8* text) {
  for (i64 s = 0; s < count; ++s) {
    i32 size = places[s + 1] - places[s];
    resolve<32>(stretches.symbols + stretches.rooms[s], text + places[s], greater<i32>(0, size - WINDOW), size);
    __syncthreads();
  }
}

// Then a block for each stretch writes the rest.
KERNEL(resolve_rest, Stretches stretches, const i64* places, u8* text) {
  i64 s = blockIdx.x;
  i32 size = places[s + 1] - places[s];
  resolve<8>(stretches.symbols + stretches.rooms[s], text + places[s], 0, size - WINDOW);
}

constexpr u32 CRC_POLYNOMIAL = 0xedb88320;

INLINE u32 times_x(u32 a) { return a >> 1 ^ (a & 1 ? CRC_POLYNOMIAL : 0); }

INLINE u32 product(u32 a, u32 b) {
  u32 sum = 0;
  for (; a; a <<= 1, b = times_x(b)) sum ^= a >> 31 ? b : 0;
  return sum;
}

// Adds the CRC-32 of `text[first, end)` to `*sum`. An item is the part of it between two multiples
// of `step`, itself one of 16. `powers[j]` is x to the power of 8 times 2^j. Blocks have 256 threads.
KERNEL(checksum, const u8* text, i64 first, i64 end, i64 step, const u32* powers, u32* sum) {
  __shared__ u32 table[256];
  u32 entry = threadIdx.x;
  for (i32 bit = 0; bit < 8; ++bit) entry = times_x(entry);
  table[threadIdx.x] = entry;
  __syncthreads();
  FOR_EACH(item) {
    i64 at = (first / step + item) * step, stop = lesser(end, at + step);
    u32 crc = ~0u;
    auto add = [&](u32 bytes, i32 count) {
      crc ^= bytes;
      for (i32 i = 0; i < count; ++i) crc = table[crc & 255] ^ crc >> 8;
    };
    for (at = greater(at, first); at < stop && at % 16; ++at) add(text[at], 1);
    for (; at + 16 <= stop; at += 16) {
      uint4 words = *(const uint4*)(text + at);
      add(words.x, 4), add(words.y, 4), add(words.z, 4), add(words.w, 4);
    }
    for (; at < stop; ++at) add(text[at], 1);
    crc = ~crc;
    for (u64 after = end - stop; after; after &= after - 1)
      crc = product(crc, powers[trailing_zeros(after)]);
    atomicXor(sum, crc);
  }
}
