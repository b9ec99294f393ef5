// Aligns queries with their candidate parents. Edit distance would scatter gaps through variable
// regions, and columns beside a gap have no vote, so gaps are affine.
#include "../kernels/warp.cuh"
#include "wave.cuh"

#ifndef BAND_MARGIN
#define BAND_MARGIN 16
#endif

// Each warp's two rows of scores and its matrix of moves, `band` cells to a row.
struct Scratch {
  i32* scores;
  u8* moves;
  i64 band;
};

// Gaps are dear, as they are rare between relatives, but for those at either end.
constexpr i32 MATCH = 2, MISMATCH = -4, OPEN = -20, EXTEND = -2, AT_END = -1, NEVER = -(1 << 29);
enum Move : u8 { FROM_ABOVE = 1, FROM_LEFT = 2, EXTENDS_DOWN = 4, EXTENDS_RIGHT = 8 };

// The value of the lane before, which for the first lane is `first`.
INLINE i32 of_cell_before(i32 value, i32 first) {
  i32 before = from_lane_before(value, 1);
  return LANE ? before : first;
}

// Gotoh's global alignment within BAND_MARGIN diagonals of those through the two corners. The
// query runs down the rows; cell k of row r is the parent's position r + lowest + k.
struct Matrix {
  Bases query, parent;
  i32 lowest, band;
  i32 *best, *down;  // one row's scores: of all paths, and of those that end in a gap downwards
  u8* moves;

  // Turns the scores into those of row r, from cell `begin` to `end`; a lane to a cell.
  INLINE void fill_row(i32 r, i32 begin, i32 end) const {
    i32 last_score = begin ? r * AT_END : NEVER, last_right = NEVER;
    if (begin && LANE == 0) best[begin - 1] = last_score;
    u32 base = query[r - 1];
    for (i32 first = begin; first < end; first += LANES) {
      i32 k = lesser(first + LANE, end - 1);
      i32 opened = best[k + 1] + OPEN, extended = down[k + 1] + EXTEND;
      i32 vertical = greater(opened, extended);
      i32 score = best[k] + (parent[r + lowest + k - 1] == base ? MATCH : MISMATCH);
      u32 move = (extended > opened) * EXTENDS_DOWN | (vertical > score) * FROM_ABOVE;
      score = greater(score, vertical);
      // A gap to the right opens after some cell and extends from there: a running maximum.
      i32 right = of_cell_before(score + OPEN, greater(last_right + EXTEND, last_score + OPEN));
      UNROLL
      for (i32 by = 1; by < LANES; by *= 2)
        right = greater(right, from_lane_before(right, by) + by * EXTEND);
      move |= (right > score) * FROM_LEFT, score = greater(score, right);
      move |= (right > of_cell_before(score, last_score) + OPEN) * EXTENDS_RIGHT;
      last_score = from_lane(score, LANES - 1), last_right = from_lane(right, LANES - 1);
      sync_lanes();
      if (first + LANE < end)
        best[k] = score, down[k] = vertical, moves[(i64)(r - 1) * band + k] = move;
    }
    sync_lanes();
  }

  // Fills every row, and finds where the alignment ends: in the last row or the last column.
  INLINE void fill(i32& row, i32& at) const {
    for (i32 k = LANE; k <= band; k += LANES)
      best[k] = lowest + k < 0 || k == band ? NEVER : (lowest + k) * AT_END, down[k] = NEVER;
    sync_lanes();
    i32 top = NEVER;
    for (i32 r = 1; r <= query.length; ++r) {
      i32 origin = r + lowest, begin = greater(1 - origin, 0);
      i32 end = lesser(band, parent.length - origin + 1);
      fill_row(r, begin, end);
      for (i32 k = r == query.length ? begin : end - 1; k < end; ++k) {
        if (r < query.length && origin + k < parent.length) break;
        i32 score = best[k] + (query.length - r + parent.length - origin - k) * AT_END;
        if (score >= top) top = score, row = r, at = origin + k;
      }
    }
  }

  INLINE void trace(i32 row, i32 at, u8* columns) const {
    for (u32 gap = 0; row > 0 && at > 0;) {
      u32 move = moves[(i64)(row - 1) * band + at - row - lowest];
      if (!gap) gap = move & FROM_LEFT ? FROM_LEFT : move & FROM_ABOVE;
      if (gap == FROM_LEFT) {
        if (row < query.length) columns[row] |= EXTRA;
        --at, gap *= (move & EXTENDS_RIGHT) != 0;
      } else if (gap) {
        --row, gap *= (move & EXTENDS_DOWN) != 0;
      } else {
        columns[--row] = parent[--at];
      }
    }
  }
};

// Fills the columns of the wave's candidates numbered by `pairs`; a warp to a pair.
KERNEL(align_candidates, Wave wave, const i64* pairs, Scratch scratch) {
  i32* scores = scratch.scores + WORKER / LANES * 2 * (scratch.band + 1);
  u8* moves = scratch.moves + WORKER / LANES * scratch.band * wave.longest;
  FOR_EACH_WARP(pair) {
    i64 c = pairs[pair];
    Bases query = wave.sequences[wave.first + c / CANDIDATES];
    Bases parent = wave.sequences[wave.candidates[c]];
    i32 excess = parent.length - query.length, lowest = lesser(excess, 0) - BAND_MARGIN;
    i32 band = greater(excess, 0) + BAND_MARGIN - lowest + 1, row = 0, at = 0;
    Matrix matrix{query, parent, lowest, band, scores, scores + scratch.band + 1, moves};
    u8* columns = wave.columns + c * wave.longest;
    for (i32 r = LANE; r < query.length; r += LANES) columns[r] = GAP;
    matrix.fill(row, at);
    if (LANE == 0) matrix.trace(row, at, columns);
    sync_lanes();
  }
}
