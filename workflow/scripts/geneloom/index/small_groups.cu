// Sorts each small group of `earlier`, the heads before this round, and marks the heads that
// result. A suffix goes after those of its group with lesser keys, which it counts.
#include "groups.cuh"

#ifndef TILE_WORDS
#define TILE_WORDS 64
#endif
#ifndef THREADS
#define THREADS 256
#endif

// A tile's work is the small groups that start in it, so it looks SMALL rows further. An item is a
// thread of a tile's block on the GPU, and a whole tile on the CPU.
constexpr i32 TILE = 32 * TILE_WORDS, WINDOW = TILE + SMALL, WORDS = WINDOW / 32;

#if GPU
BOUNDED_KERNEL(THREADS, 1536 / THREADS, sort_small_groups, Suffixes suffixes, const u32* earlier) {
  constexpr i32 AT_ONCE = 4;  // loads that a thread has in flight
  __shared__ __align__(16) u32 keys[WINDOW];
  __shared__ u32 positions[WINDOW], taken[WINDOW / 2], heads[WORDS + 1], fresh[WORDS], listed;
  __shared__ u16 rows[WINDOW], last_before[WORDS], first_after[WORDS];
  const i32 thread = threadIdx.x;
  u32* order = suffixes.order + (i64)blockIdx.x * TILE;
  if (thread <= WORDS) heads[thread] = earlier[blockIdx.x * TILE_WORDS + thread];
  if (thread == 0) listed = 0;
  __syncthreads();

  // A thread for each word lists its rows that are this tile's work.
  if (thread < WORDS) {
    u32 bits = heads[thread], work = tied_rows(heads, thread), base = 32 * thread;
    i32 back = thread - 1, on = thread + 1;
    while (back >= 0 && !heads[back]) --back;
    while (on <= WORDS && !heads[on]) ++on;
    u32 before = last_before[thread] = back < 0 ? TILE : 32 * back + 31 - leading_zeros(heads[back]);
    u32 after = first_after[thread] = on > WORDS ? 2 * WINDOW : 32 * on + trailing_zeros(heads[on]);
    u32 leading = ~bits & (bits - 1), last = 31 - leading_zeros(bits);
    if (thread >= TILE_WORDS) work &= leading;
    if (before >= TILE || (bits ? base + trailing_zeros(bits) : after) - before > SMALL) work &= ~leading;
    if (bits && after - (base + last) > SMALL) work &= (1u << last) - 1;
    fresh[thread] = 0;
    for (u32 at = atomic_add(&listed, popcount(work)); work; work &= work - 1) rows[at++] = base + trailing_zeros(work);
  }
  __syncthreads();
  const i32 count = listed;
  if (!count) return;

  for (i32 first = thread; first < count; first += AT_ONCE * THREADS) {
    u32 row[AT_ONCE], position[AT_ONCE], key[AT_ONCE];
    UNROLL for (i32 i = 0; i < AT_ONCE; ++i)
      if (first + i * THREADS < count) position[i] = order[row[i] = rows[first + i * THREADS]];
    UNROLL for (i32 i = 0; i < AT_ONCE; ++i)
      if (first + i * THREADS < count) key[i] = suffixes.key(position[i]);
    UNROLL for (i32 i = 0; i < AT_ONCE; ++i)
      if (first + i * THREADS < count) keys[row[i]] = key[i], positions[row[i]] = position[i], taken[row[i] / 2] = 0;
  }
  __syncthreads();

  for (i32 i = thread; i < count; i += THREADS) {
    u32 row = rows[i], word = row / 32, key = keys[row];
    u32 below = heads[word] & ~0u >> (~row & 31), above = heads[word] & ~1u << row % 32;
    u32 begin = below ? 32 * word + 31 - leading_zeros(below) : last_before[word];
    u32 end = above ? 32 * word + trailing_zeros(above) : first_after[word];
    // Keys are read four at a time; only the first and last four can hold another group's.
    u32 place = begin, at = begin & ~3u, last = (end - 1) & ~3u;
    auto lesser_at_edge = [&](u32 at) {
      uint4 four = *(const uint4*)(keys + at);
      u32 i = at - begin, size = end - begin;
      return (four.x < key && i < size) + (four.y < key && i + 1 < size) + (four.z < key && i + 2 < size) + (four.w < key && i + 3 < size);
    };
    place += lesser_at_edge(at);
    if (last != at) place += lesser_at_edge(last);
    _Pragma("unroll 2") for (at += 4; at < last; at += 4) {
      uint4 four = *(const uint4*)(keys + at);
      place += (four.x < key) + (four.y < key) + (four.z < key) + (four.w < key);
    }
    u32 equals = atomic_add(taken + place / 2, 1 << place % 2 * 16) >> place % 2 * 16 & 0xffff;
    if (place + equals != row) order[place + equals] = positions[row];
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
    u32 fresh[WORDS] = {};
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
    for (i32 word = 0; word < WORDS; ++word)
      if (fresh[word] & ~heads[word]) atomic_or(suffixes.heads + tile * TILE_WORDS + word, fresh[word]);
  }
}
#endif
