// One round of prefix doubling, but for the sorting of large groups.
#include "groups.cuh"

KERNEL(clear_heads, Suffixes suffixes) {
  FOR_EACH(word) {
    i64 rows = suffixes.length - 32 * word;
    suffixes.heads[word] = rows >= 32 ? 0 : ~0u << greater<i64>(rows, 0);
  }
}

// A tile's work is the small groups that start in it, so it looks SMALL rows further.
constexpr i32 TILE_WORDS = 64, THREADS = 256, TILE = 32 * TILE_WORDS, WINDOW = TILE + SMALL;

// Sorts each small group of `earlier`, the heads before this round, and marks the heads that
// result. A suffix goes after those of its group with lesser keys. An item is a thread of a tile's
// block on the GPU, and a whole tile on the CPU.
#if GPU
BOUNDED_KERNEL(THREADS, 4, sort_small_groups, Suffixes suffixes, const u32* earlier) {
  constexpr i32 WORDS = WINDOW / 32, EACH = WINDOW / THREADS;
  __shared__ __align__(16) u32 keys[WINDOW];
  __shared__ u32 taken[WINDOW], heads[WORDS + 1], fresh[WORDS];
  __shared__ u16 last_before[WORDS], first_after[WORDS];
  const i32 thread = threadIdx.x, lane = thread % 32;
  u32* order = suffixes.order + (i64)blockIdx.x * TILE;
  earlier += blockIdx.x * TILE_WORDS;
  if (thread <= WORDS) heads[thread] = earlier[thread];
  if (!__syncthreads_or(thread < TILE_WORDS && tied_rows(earlier, thread) & earlier[thread])) return;
  if (thread < WORDS) {
    i32 back = thread - 1, on = thread + 1;
    while (back >= 0 && !heads[back]) --back;
    while (on <= WORDS && !heads[on]) ++on;
    last_before[thread] = back < 0 ? TILE : 32 * back + 31 - leading_zeros(heads[back]);
    first_after[thread] = on > WORDS ? 2 * WINDOW : 32 * on + trailing_zeros(heads[on]);
    fresh[thread] = 0;
  }
  __syncthreads();

  u32 spans[EACH], positions[EACH];  // a span is a group's first row, and above it its end
  UNROLL for (i32 i = 0; i < EACH; ++i) {
    i32 row = thread + i * THREADS, word = row / 32;
    u32 below = heads[word] & ~0u >> (31 - lane), above = heads[word] & ~1u << lane;
    u32 begin = below ? 32 * word + 31 - leading_zeros(below) : last_before[word];
    u32 end = above ? 32 * word + trailing_zeros(above) : first_after[word];
    spans[i] = begin < TILE && end - begin > 1 && end - begin <= SMALL ? begin | end << 16 : 0;
    if (spans[i]) positions[i] = order[row];
  }
  u32 own[EACH];
  UNROLL for (i32 i = 0; i < EACH; ++i)
    if (spans[i]) own[i] = suffixes.key(positions[i]);
  UNROLL for (i32 i = 0; i < EACH; ++i)
    if (spans[i]) keys[thread + i * THREADS] = own[i], taken[thread + i * THREADS] = 0;
  __syncthreads();

  UNROLL for (i32 i = 0; i < EACH; ++i) {
    if (!spans[i]) continue;
    u32 begin = spans[i] & 0xffff, end = spans[i] >> 16, place = begin, at = begin, key = own[i];
    if (end - begin >= 16) {
      for (; at % 4; ++at) place += keys[at] < key;
      for (; at + 4 <= end; at += 4) {
        uint4 four = *(const uint4*)(keys + at);
        place += (four.x < key) + (four.y < key) + (four.z < key) + (four.w < key);
      }
    }
    _Pragma("unroll 1") for (; at < end; ++at) place += keys[at] < key;
    u32 equals = atomic_add(taken + place, 1);
    order[place + equals] = positions[i];
    if (!equals && place != begin) atomic_or(fresh + place / 32, 1u << place % 32);
  }
  __syncthreads();
  if (thread < WORDS && fresh[thread]) atomic_or(suffixes.heads + blockIdx.x * TILE_WORDS + thread, fresh[thread]);
}
#else
KERNEL(sort_small_groups, Suffixes suffixes, const u32* earlier) {
#ifdef __AVX2__
  constexpr u32 WIDTH = 8;  // keys that are compared at once
#else
  constexpr u32 WIDTH = 4;
#endif
  FOR_EACH(tile) {
    u32* order = suffixes.order + tile * TILE;
    const u32* heads = earlier + tile * TILE_WORDS;
    u32 begins[TILE / 2], sizes[TILE / 2], positions[WINDOW], keys[WINDOW + WIDTH], groups = 0, count = 0;
    for (i32 word = 0; word < TILE_WORDS; ++word)
      for (u32 bits = tied_rows(heads, word) & heads[word]; bits; bits &= bits - 1) {
        u32 begin = 32 * word + trailing_zeros(bits), end = head_after(heads, begin);
        if (end - begin > SMALL) continue;
        begins[groups] = begin, sizes[groups++] = end - begin;
        for (u32 row = begin; row < end; ++row) prefetch(suffixes.ranks + (positions[count++] = order[row]) + suffixes.depth);
      }
    if (!groups) continue;
    for (u32 i = 0; i < count; ++i) keys[i] = suffixes.key(positions[i]) ^ 1u << 31;

    u16 taken[WINDOW] = {};
    u32 fresh[WINDOW / 32] = {};
    for (u32 group = 0, first = 0; group < groups; first += sizes[group++]) {
      u32 size = sizes[group];
      for (u32 i = 0; i < size; i += WIDTH) {
        // Signed, which every kind of vector can compare.
        typedef i32 Lanes __attribute__((vector_size(4 * WIDTH), aligned(4)));
        Lanes own = *(const Lanes*)(keys + first + i), places = Lanes{} + (i32)begins[group];
        for (u32 j = 0; j < size; ++j) places -= (i32)keys[first + j] < own;
        for (u32 lane = 0; lane < lesser(WIDTH, size - i); ++lane) {
          u32 place = places[lane];
          order[place + taken[place]++] = positions[first + i + lane];
          fresh[place / 32] |= 1u << place % 32;
        }
      }
    }
    for (i32 word = 0; word < WINDOW / 32; ++word)
      if (fresh[word] & ~heads[word]) atomic_or(suffixes.heads + tile * TILE_WORDS + word, fresh[word]);
  }
}
#endif

// What is left after a round. `counts` has the lengths of the two lists, then 1 if any rows tie.
struct Survey {
  u32* counts;
  u32* begins;  // of the large groups, in no order
  u32* ends;    // likewise
};

// An item is a word of heads.
KERNEL(survey_groups, Suffixes suffixes, Survey survey) {
  FOR_EACH(word) {
    u32 bits = suffixes.heads[word];
    if (bits == ~0u && word && suffixes.heads[word - 1] >> 31 && suffixes.heads[word + 1] & 1) continue;
    if (tied_rows(suffixes.heads, word) && !survey.counts[2]) survey.counts[2] = 1;
    if (!bits) continue;
    u32 first = 32 * word + trailing_zeros(bits), last = 32 * word + 31 - leading_zeros(bits);
    if (head_after(suffixes.heads, last) - last > SMALL) survey.begins[atomic_add(survey.counts, 1)] = last;
    if (!first) continue;
    u32 begin = head_before(suffixes.heads, first - 1);
    if (begin == NO_ROW || first - begin > SMALL) survey.ends[atomic_add(survey.counts + 1, 1)] = first;
  }
}

// Gives their rank to the suffixes of each group whose head is not in `earlier`, or of every group
// if that is null. `large` lists where the large groups begin, in order. An item is a word of heads.
KERNEL(update_ranks, Suffixes suffixes, const u32* earlier, const u32* large, u32 large_count) {
  FOR_EACH(word) {
    u32 bits = suffixes.heads[word], fresh = earlier ? bits & ~earlier[word] : bits, base = 32 * word;
    u32 head = base, carried = 0;
    if (!(bits & 1)) {
      head = head_before(suffixes.heads, base);
      if (head == NO_ROW) head = large[upper_bound(large, large_count, base) - 1];
      carried = !earlier || !(earlier[head >> 5] >> (head & 31) & 1);
    }
    // A borrow runs from each fresh head up to the next old one.
    u32 old = bits & ~fresh, starts = fresh | carried, rows = ((old - starts) | starts) & ~old;
    if (suffixes.length - base < 32) rows &= (1u << (suffixes.length - base)) - 1;
    for (; rows; rows &= rows - 1) {
      u32 bit = trailing_zeros(rows), below = bits & ~0u >> (31 - bit);
      suffixes.ranks[suffixes.order[base + bit]] = below ? base + 31 - leading_zeros(below) : head;
#if !GPU
      if (base + bit + 32 < suffixes.length) prefetch(suffixes.ranks + suffixes.order[base + bit + 32]);
#endif
    }
  }
}
