// The graph during one level. Lists stay as they were at the level's start; a removed edge only
// gets a `winner`.
//
// A set of a node is `level` places in its list. Its rank counts, from 0, the sets that come before
// it when sets are ordered by their last place, then by their last but one, and so on. So the
// strongest neighbours are tried first, and low ranks fit in 64 bits on any hub.
#pragma once
#include "lanes.cuh"
#include "functions.cuh"

constexpr u64 NO_WINNER = ~0ull;

struct Edge {
  u64 winner;   // the least `ticket` of a set that separates its ends
  u64 weakest;  // the least `weakness` among this level's tests, or a bound above it
  f64 z;        // of the weakest test at the levels before,
  f64 r;        // with its partial correlation
  i64 level;    // and its level
};

struct alignas(16) Neighbour {
  f64 r;
  i32 node;
  u32 edge;
};

// Node x has `degree[x]` neighbours from `start[x]` on, by falling |r|. At the same offset, `live`
// holds the places in that list of the edges that had no winner at the round's start.
struct Graph {
  const i64* start;
  i32* degree;
  Neighbour* neighbours;
  i32* live;
  Edge* edges;
};

// counts[k * span + n - k] is n choose k, for k up to `level`.
struct Binomials {
  const i64* counts;
  i32 span;
  i32 level;
  // Takes the last of `size` places off the set of rank `rank`, and leaves the rank of the rest.
  INLINE i32 pop_last(i32 size, i64& rank) const {
    const i64* row = counts + (i64)size * span;
    i32 fitting = upper_bound(row, span, rank);
    rank -= fitting ? row[fitting - 1] : 0;
    return size + fitting - 1;
  }
};

// Between sets of equal rank, that of the lower-numbered end wins.
INLINE u64 ticket(i64 rank, i32 node, i32 other) { return (u64)rank << 1 | (node > other); }

INLINE u64 weakness(f64 square, bool negative) { return bits_of(square) << 1 | negative; }
INLINE f64 square_of(u64 weakness) { return from_bits(weakness >> 1); }

// Reads a word that other threads may be lowering.
INLINE u64 latest(const u64* word) { return *(const volatile u64*)word; }
