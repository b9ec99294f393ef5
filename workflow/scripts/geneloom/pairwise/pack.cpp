// Letters to the bit planes of packed.cuh.
#include "packed.cuh"

struct Spans {
  const u8* data;
  const i64* starts;
  const i64* lengths;
  const bool* flipped;
};

// The 64 letters at `text`, by the rule of `base_code`, in a form that compilers vectorise.
INLINE Letters pack_group(const u8* text) {
  alignas(64) u8 flags[64];
  for (i32 at = 0; at < 64; ++at) {
    u8 place = text[at] & 31;
    u8 a = place == 1, c = place == 3, g = place == 7, t = (place | 1) == 21;
    flags[at] = (c | t) | (g | t) << 1 | (1 ^ (a | c | g | t)) << 2;
  }
  auto plane = [&](i32 bit) {
    u64 bits = 0;
    for (i32 part = 0; part < 8; ++part) {
      u64 eight = ((const u64*)flags)[part] >> bit & 0x0101010101010101ull;
      bits |= eight * 0x0102040810204080ull >> 56 << 8 * part;
    }
    return bits;
  };
  return {plane(0), plane(1), plane(2)};
}

// Writes span i, reverse complemented if it is flipped, from group `groups[i]` on.
KERNEL(pack, Spans spans, const i64* groups, u64* planes) {
  FOR_EACH(i) {
    const u8* text = spans.data + spans.starts[i];
    bool flipped = spans.flipped && spans.flipped[i];
    Letters* out = (Letters*)planes + groups[i] + 1;
    for (i64 done = 0, left = spans.lengths[i]; left > 0; done += 64, left -= 64) {
      const u8* from = flipped ? text + left - 64 : text + done;
      u8 last[64];
      if (left < 64) {
        __builtin_memset(last, 'A', 64);
        __builtin_memcpy(flipped ? last + 64 - left : last, flipped ? text : from, left);
        from = last;
      }
      Letters letters = pack_group(from);
      *out++ = flipped ? letters.reversed().complemented() : letters;
    }
  }
}
