// Aligns queries with their candidate parents. Edit distance would scatter gaps through variable
// regions, and columns beside a gap have no vote, so gaps are affine.
#include "wave.cuh"

#ifndef BAND_MARGIN
#define BAND_MARGIN 16
#endif

// Each worker's two rows of scores and its matrix of moves, `band` cells to a row.
struct Scratch {
  i32* scores;
  u8* moves;
  i64 band;
  i64 workers;
};

// A worker's share of an array: one piece on the CPU, and interleaved on the GPU.
template <class T> struct Share {
  T* first;
  i64 step;

  INLINE Share(T* all, i64 size, i64 worker, i64 workers)
      : first(all + (GPU ? worker : worker * size)), step(workers) {}
  INLINE T& operator[](i64 at) const { return first[GPU ? at * step : at]; }
};

// Gaps are dear, as they are rare between relatives, but for those at either end.
constexpr i32 MATCH = 2, MISMATCH = -4, OPEN = -20, EXTEND = -2, AT_END = -1, NEVER = -(1 << 29);
enum Move : u8 { FROM_ABOVE = 1, FROM_LEFT = 2, EXTENDS_DOWN = 4, EXTENDS_RIGHT = 8 };

// Fills the columns of the wave's candidates numbered by `pairs`, by Gotoh's global alignment
// within BAND_MARGIN diagonals of those through the two corners. The query runs down the rows;
// cell k of row r is the candidate's position r + lowest + k.
KERNEL(align_candidates, Wave wave, const i64* pairs, Scratch scratch) {
  Share<i32> best(scratch.scores, 2 * (scratch.band + 1), WORKER, scratch.workers);
  Share<i32> down = best;
  down.first = &best[scratch.band + 1];
  Share<u8> moves(scratch.moves, scratch.band * wave.longest, WORKER, scratch.workers);
  FOR_EACH(pair) {
    i64 c = pairs[pair];
    Bases query = wave.sequences[wave.first + c / CANDIDATES];
    Bases parent = wave.sequences[wave.candidates[c]];
    i32 excess = parent.length - query.length, lowest = lesser(excess, 0) - BAND_MARGIN;
    i32 band = greater(excess, 0) + BAND_MARGIN - lowest + 1;
    for (i32 k = 0; k <= band; ++k)
      best[k] = lowest + k < 0 || k == band ? NEVER : (lowest + k) * AT_END, down[k] = NEVER;
    i32 top = NEVER, row = 0, at = 0;
    for (i32 r = 1; r <= query.length; ++r) {
      i32 origin = r + lowest, begin = greater(1 - origin, 0);
      i32 end = lesser(band, parent.length - origin + 1), left = NEVER, right = NEVER;
      if (begin) left = best[begin - 1] = r * AT_END;
      u32 base = query[r - 1];
      for (i32 k = begin; k < end; ++k) {
        i32 opened = best[k + 1] + OPEN, extended = down[k + 1] + EXTEND;
        u32 move = (extended > opened) * EXTENDS_DOWN;
        move |= (right + EXTEND > left + OPEN) * EXTENDS_RIGHT;
        i32 vertical = down[k] = greater(opened, extended);
        right = greater(right + EXTEND, left + OPEN);
        i32 score = best[k] + (parent[origin + k - 1] == base ? MATCH : MISMATCH);
        move |= (vertical > score) * FROM_ABOVE, score = greater(score, vertical);
        move |= (right > score) * FROM_LEFT, left = best[k] = greater(score, right);
        moves[(i64)(r - 1) * band + k] = move;
      }
      // The alignment may end in the last row or the last column.
      for (i32 k = r == query.length ? begin : end - 1; k < end; ++k) {
        if (r < query.length && origin + k < parent.length) break;
        i32 score = best[k] + (query.length - r + parent.length - origin - k) * AT_END;
        if (score >= top) top = score, row = r, at = origin + k;
      }
    }
    u8* columns = wave.columns + c * wave.longest;
    for (i32 r = 0; r < query.length; ++r) columns[r] = GAP;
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
}
