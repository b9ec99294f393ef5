// Letters to the bit planes of packed.cuh.
#include "packed.cuh"

struct Spans {
  const u8* data;
  const i64* starts;
  const i64* lengths;
  const bool* flipped;
};

#ifdef __AVX2__
using Bytes = char __attribute__((vector_size(32)));
INLINE u64 top_bits(Bytes bytes) { return (u32)__builtin_ia32_pmovmskb256(bytes); }
#else
using Bytes = signed char __attribute__((vector_size(8)));
INLINE u64 top_bits(Bytes bytes) {
  return ((u64)bytes & 0x8080808080808080ull) * 0x0002040810204081ull >> 56;
}
#endif

// The 64 letters at `text`, by the rule of `base_code`.
INLINE Letters pack_group(const u8* text) {
  Letters letters{};
  for (u32 at = 0; at < 64; at += sizeof(Bytes)) {
    Bytes place;
    __builtin_memcpy(&place, text + at, sizeof place);
    place &= 31;
    Bytes a = (Bytes)(place == 1), c = (Bytes)(place == 3);
    Bytes g = (Bytes)(place == 7), t = (Bytes)((place | 1) == 21);
    letters.low |= top_bits(c | t) << at, letters.high |= top_bits(g | t) << at;
    letters.unknown |= top_bits(~(a | c | g | t)) << at;
  }
  return letters;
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
