// A warp decodes one Huffman-coded DEFLATE block, with a piece of its bits for each lane. A lane
// first starts blindly. Such codes are self-synchronising, so it mostly ends on a true token, and
// the next lane then starts again from there (Weißenberger and Schmidt, ICPP 2018).
#pragma once
#include "../../kernels/warp.cuh"
#include "huffman.cuh"

enum Outcome { GOOD = 0, NO_ROOM = -1, MISSED_END = -2 };

// Some 60 tokens. Shorter pieces synchronise less often, and longer ones waste more past a block.
constexpr i32 PIECE_BITS = 1024;

// Until it is expanded, a token is a mark at its first symbol, followed by zeros. The mark is 1
// more than a literal's byte, or LAST_LITERAL more than a match's distance.
constexpr i32 LAST_LITERAL = 256;

// Consecutive tokens. `stop` is BLOCK_END or INVALID if that ended them.
struct Tokens {
  i32 end, symbols;
  Entry stop;
};

// The symbols of a stretch, of which `written` are there.
struct Output {
  u16* symbols;
  i32 written, room;
};

// Bits are counted from `position`, and no token may start at `limit` or later.
struct Pieces {
  const BlockCodes& codes;
  const u8* data;
  i64 position;
  i32 limit;

  // The tokens of this lane's piece if one starts at bit `start`, with their marks if asked for.
  template <bool MARKING> INLINE Tokens decode(i32 start, u16* marks) const {
    const i32 end = lesser((LANE + 1) * PIECE_BITS, limit);
    Tokens found{start, 0, 0};
    Bits bits(data, position + lesser(start, limit));
    while (found.end < end) {
      bits.refill();
      Entry entry = codes.lengths.find(bits.word);
      found.end += static_cast<i32>(entry & 63);
      found.stop = entry & (BLOCK_END | INVALID);
      if (found.stop) break;
      u32 length = take_value(bits, entry), mark = length + 1;
      if (entry & LITERAL) {
        length = 1;
      } else {
        bits.refill();
        entry = codes.distances.find(bits.word);
        found.end += static_cast<i32>(entry & 63);
        found.stop = entry & INVALID;
        if (found.stop) break;
        mark = LAST_LITERAL + take_value(bits, entry);
      }
      if (MARKING) marks[found.symbols] = mark;
      found.symbols += static_cast<i32>(length);
    }
    if (found.end > limit || (found.end == limit && !found.stop)) found.stop = INVALID;
    return found;
  }

  // Moves each lane's `start` to where the lane before ends, up to the first lane that stops.
  // Returns that lane, or the last. Each round settles at least one more.
  INLINE i32 synchronise(i32& start, Tokens& found) const {
    for (bool moved = true;;) {
      if (moved) found = decode<false>(start, nullptr);
      const u32 stopped = lanes_where(found.stop);
      const i32 last = stopped ? trailing_zeros(stopped) : LANES - 1;
      const i32 before = from_lane_before(found.stop ? -1 : found.end, 1);
      moved = LANE > 0 && before >= 0 && before != start;
      if (!lanes_where(moved && LANE <= last)) return last;
      if (moved) start = before;
    }
  }
};

// Turns the marks of `symbols[first, end)` into symbols, a row of one for each lane at a time.
INLINE void expand_marks(u16* symbols, i32 first, i32 end) {
  const i32 lane = LANE;
  auto mark_at = [=](i32 at) -> i32 { return at < end ? symbols[at] : 0; };
  i32 next = mark_at(first + lane), reaching_in = 0;
  for (i32 at = first + lane; at - lane < end; at += LANES) {
    const u32 marked = lanes_where(next) << (31 - lane);
    const i32 nearest = from_lane(next, marked ? lane - leading_zeros(marked) : lane);
    const i32 mark = marked ? nearest : reaching_in, back = at < end ? mark - LAST_LITERAL : 0;
    next = mark_at(at + LANES);
    reaching_in = from_lane(mark, LANES - 1);
    i32 value = mark - 1, from = lane - greater(back, 0);
    if (from < 0) {
      value = at < back ? 256 + WINDOW + at - back : symbols[at - back];
      from = lane;
    }
    if (lanes_where(from != lane)) {
      for (i32 reach = 1; reach < LANES; reach *= 2) from = from_lane(from, from);
      value = from_lane(value, from);
    }
    if (at < end) symbols[at] = value;
    sync_lanes();
  }
}

// Appends the block whose tokens start at bit `position`, and moves that past its end.
INLINE Outcome coded_block(const BlockCodes& codes, const u8* data, i64& position, i64 limit,
                           Output& out) {
  for (;;) {
    const Pieces pieces{codes, data, position, static_cast<i32>(limit - position)};
    i32 start = LANE * PIECE_BITS, total = 0;
    Tokens found{};
    const i32 last = pieces.synchronise(start, found);
    const Entry stop = from_lane(found.stop, last);
    if (stop & INVALID) return MISSED_END;
    const i32 own = LANE <= last ? found.symbols : 0, before = sum_through_lane(own, total) - own;
    if (total > out.room - out.written) return NO_ROOM;

    for (i32 at = LANE; at < total; at += LANES) out.symbols[out.written + at] = 0;
    sync_lanes();
    if (own) pieces.decode<true>(start, out.symbols + out.written + before);
    sync_lanes();
    expand_marks(out.symbols, out.written, out.written + total);
    out.written += total;
    position += from_lane(found.end, last);
    if (stop) return GOOD;
  }
}
