// The Burrows-Wheeler transform of bytes, and its inverse.
#include "../kernels/portable.cuh"

// Bytes that an item reads. Texts have room for whole items, and 32 bytes after the last.
constexpr i32 RUN = GPU ? 16 : 1024;

// Sets `used[byte]` for each byte of the text.
KERNEL(find_alphabet, const u8* text, u32 length, u8* used) {
#if GPU
  __shared__ u8 own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
#else
  u8 own[256] = {};
#endif
  FOR_EACH(item) {
    struct alignas(16) Run { u8 bytes[RUN]; } run = ((const Run*)text)[item];
    UNROLL for (i32 i = 0; i < RUN; ++i)
      if (item * RUN + i < length) own[run.bytes[i]] = 1;
  }
#if GPU
  __syncthreads();
  if (own[threadIdx.x]) used[threadIdx.x] = 1;
#else
  for (i32 byte = 0; byte < 256; ++byte)
    if (own[byte]) used[byte] = 1;
#endif
}

// A key is `depth` symbols as a number in base `size`; `leading` is the weight of the first.
struct Alphabet {
  const u8* symbols;  // per byte
  u32 size;
  u32 depth;
  u32 leading;
};

KERNEL(make_keys, const u8* text, u32 length, Alphabet alphabet, u32* keys) {
  FOR_EACH(item) {
    auto symbol = [&](u32 at) -> u32 { return at < length ? alphabet.symbols[text[at]] : 0; };
    u32 first = item * RUN, key = 0;
    for (u32 i = 0; i + 1 < alphabet.depth; ++i) key = key * alphabet.size + symbol(first + i);
    struct alignas(16) Four { u32 keys[4]; } four;
    for (u32 at = first; at < first + RUN && at < length; at += 4) {
      UNROLL for (u32 i = 0; i < 4; ++i) {
        four.keys[i] = key = key * alphabet.size + symbol(at + i + alphabet.depth - 1);
        key -= symbol(at + i) * alphabet.leading;
      }
      *(Four*)(keys + at) = four;
    }
  }
}

// Rows here count the empty suffix as row 0, so row i + 1 is `order[i]`.
KERNEL(find_primary, const u32* order, u32* primary) {
  FOR_EACH(i) if (!order[i]) *primary = i + 1;
}

// The byte before each row's suffix, but for the primary row, which has none. An item is 4 bytes.
KERNEL(last_column, const u8* text, u32 length, const u32* order, const u32* primary, u32* column) {
  FOR_EACH(item) {
    u32 word = 0;
    UNROLL for (u32 i = 0; i < 4; ++i) {
      u32 at = 4 * item + i, row = at + (at >= *primary);
      if (at < length) word |= text[(row ? order[row - 1] : length) - 1] << 8 * i;
      if (!GPU && row + 64 < length) prefetch(text + order[row + 64]);
    }
    column[item] = word;
  }
}

// The inverse numbers the non-empty suffixes from 0, and the empty one END.
constexpr u32 END = 0xffffffffu;

// The suffix that each byte of the last column precedes.
KERNEL(number_column, u32 primary, u32* suffixes) { FOR_EACH(i) suffixes[i] = i - (i < primary); }

// The text is cut into stretches, one starting at a suffix of each block of SPACING. That suffix is
// picked by hash, or the copies of a repeat could leave one stretch with most of the text.
constexpr u32 SPACING = 64;
constexpr i32 WALKS = GPU ? 1 : 32, STRETCHES = GPU ? 1 : 1024;  // side by side; in an item

struct Chain {
  const u32* next;  // per suffix, the one that is a byte shorter
  u32 length;
  u32 start;  // the whole text

  INLINE u32 stretches() const { return (length + SPACING - 1) / SPACING; }

  INLINE u32 first_of(u32 stretch) const {
    if (stretch == start / SPACING) return start;
    u32 hash = stretch * 0x9e3779b1u;
    return lesser(stretch * SPACING + ((hash ^ hash >> 15) * 0x85ebca6bu >> 16) % SPACING, length - 1);
  }

  // Calls `visit(stretch, suffix, steps so far)` along each of an item's stretches, then
  // `finish(stretch, the next one or END, steps)`.
  template <class Visit, class Finish> INLINE void walk(i64 item, Visit visit, Finish finish) const {
    struct { u32 stretch, suffix, steps; } walks[WALKS];
    u32 waiting = item * STRETCHES, stop = lesser(waiting + STRETCHES, stretches());
    for (i32 busy = 0; busy || waiting < stop;) {
      for (; busy < WALKS && waiting < stop; ++waiting) walks[WALKS > 1 ? busy : 0] = {waiting, first_of(waiting), 0}, ++busy;
      for (i32 i = WALKS > 1 ? busy - 1 : 0; i >= 0; --i) {
        auto& walk = walks[i];
        u32 suffix = next[walk.suffix];
        visit(walk.stretch, walk.suffix, walk.steps++);
        prefetch(next + (walk.suffix = suffix));
        if (suffix != END && suffix != first_of(suffix / SPACING)) continue;
        finish(walk.stretch, suffix == END ? END : suffix / SPACING, walk.steps);
        if (--busy && WALKS > 1) walk = walks[busy];
      }
    }
  }
};

// A link is a later stretch, or END, in its low half and the bytes up to there in its high half.
KERNEL(measure_stretches, Chain chain, u64* links) {
  FOR_EACH(item)
    chain.walk(item, [](u32, u32, u32) {}, [&](u32 stretch, u32 later, u32 steps) { links[stretch] = (u64)steps << 32 | later; });
}

// Makes each link reach at least twice as far. A link is right both before and after it is changed.
KERNEL(double_links, volatile u64* links) {
  FOR_EACH(stretch) {
    u64 link = links[stretch];
    if ((u32)link != END) links[stretch] = (link >> 32 << 32) + links[(u32)link];
  }
}

// `bounds[byte]` gets the number of suffixes that start with that byte or a lesser one.
KERNEL(find_bounds, const u8* first_column, u32 length, u32* bounds) {
  FOR_EACH(byte) bounds[byte] = upper_bound(first_column, length, (u8)byte);
}

// Every link reaches END. Of `size` bytes in use, `bytes` lists them and `bounds` their bounds.
KERNEL(spell_stretches, Chain chain, const u64* links, const u32* bounds, const u8* bytes, i32 size, u8* text) {
  FOR_EACH(item) {
    auto spell = [&](u32 stretch, u32 suffix, u32 steps) {
      i32 symbol = 0;
      for (i32 count = size; count > 1; count -= count / 2) symbol += bounds[symbol + count / 2 - 1] <= suffix ? count / 2 : 0;
      text[chain.length - (u32)(links[stretch] >> 32) + steps] = bytes[symbol];
    };
    chain.walk(item, spell, [](u32, u32, u32) {});
  }
}
