// UCHIME's model of a query as two parents (Edgar et al., Bioinformatics 27:2194, 2011).
#include "packed.cuh"

#ifndef CANDIDATES
#define CANDIDATES 16
#endif
#ifndef BAND_MARGIN
#define BAND_MARGIN 16
#endif

// Query `first + q` has CANDIDATES sequence numbers from `candidates[q * CANDIDATES]`, or -1.
// Candidate c's alignment is a byte for each of the query's bases, from `columns[c * longest]`:
// the candidate's base there, or GAP; and EXTRA if it has further bases just before.
struct Wave {
  Packed sequences;
  i64 first;
  const i32* candidates;
  u8* columns;
  i64 longest;
};
constexpr u32 GAP = 4, EXTRA = 8;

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

// Gotoh's global alignment, within BAND_MARGIN diagonals of those through the two corners. The
// query runs down the rows; cell k of row r is the candidate's position r + lowest + k.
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
        u32 move = (extended > opened) * EXTENDS_DOWN | (right + EXTEND > left + OPEN) * EXTENDS_RIGHT;
        i32 vertical = down[k] = greater(opened, extended);
        right = greater(right + EXTEND, left + OPEN);
        i32 score = best[k] + (parent[origin + k - 1] == base ? MATCH : MISMATCH);
        move |= (vertical > score) * FROM_ABOVE, score = greater(score, vertical);
        move |= (right > score) * FROM_LEFT, left = best[k] = greater(score, right);
        moves[(i64)(r - 1) * band + k] = move;
      }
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

constexpr i32 WINDOW = 32;

// The candidate that matches best in the most windows; ties go to the first. Windows in which
// `rival` is among the best do not count. -1 if no window is left.
INLINE i32 most_often_best(Wave wave, i64 q, i32 rival) {
  Bases query = wave.sequences[wave.first + q];
  const u8* columns = wave.columns + q * CANDIDATES * wave.longest;
  i32 matches[CANDIDATES] = {}, wins[CANDIDATES] = {};
  for (i32 at = 0; at < query.length; ++at) {
    i32 most = 1, of_rival = 0;
    UNROLL for (i32 c = 0; c < CANDIDATES; ++c) {
      if (wave.candidates[q * CANDIDATES + c] < 0) continue;
      const u8* column = columns + c * wave.longest + at;
      matches[c] += (*column & ~EXTRA) == query[at];
      if (at >= WINDOW) matches[c] -= (column[-WINDOW] & ~EXTRA) == query[at - WINDOW];
      most = greater(most, matches[c]), of_rival = c == rival ? matches[c] : of_rival;
    }
    if (at + 1 < WINDOW || of_rival == most) continue;
    UNROLL for (i32 c = 0; c < CANDIDATES; ++c) wins[c] += matches[c] == most;
  }
  i32 winner = -1, most_wins = 0;
  UNROLL for (i32 c = 0; c < CANDIDATES; ++c) if (wins[c] > most_wins) most_wins = wins[c], winner = c;
  return winner;
}

// The columns of part of the three-way alignment. Those at or beside a gap are left out.
struct Votes {
  i32 columns = 0, first = 0, second = 0, neither = 0;

  INLINE void add(Bases query, const u8* a, const u8* b, i32 at) {
    u32 around = a[at] | b[at];
    if (at) around |= (a[at - 1] | b[at - 1]) & GAP;
    if (at + 1 < query.length) around |= a[at + 1] | b[at + 1];
    if (around & (GAP | EXTRA)) return;
    bool with_a = a[at] == query[at], with_b = b[at] == query[at];
    ++columns, first += with_a && !with_b, second += with_b && !with_a, neither += !with_a && !with_b;
  }
};

// One side of a crossover: votes for its parent, for the other parent, and for neither.
struct Side {
  i32 yes, no, abstain;

  INLINE f64 score() const { return yes / (8 * (no + 1.4) + abstain); }
};
constexpr f64 LEAST_SCORE = 0.28;
constexpr i32 LEAST_DIFFERENCES = 3, LEAST_DIVERGENCE_PER_MILLE = 8;

// For each query: its left and right parents, or -1 if it is no chimera; the fewest bases from
// the left parent that give the best score; and that score.
struct Verdicts {
  i32* left;
  i32* right;
  i32* crossover;
  f64* score;
};

// With `exact`, a chimera is a query that its model explains at every column.
KERNEL(judge, Wave wave, bool exact, Verdicts verdicts) {
  FOR_EACH(q) {
    i64 number = wave.first + q;
    verdicts.left[number] = verdicts.right[number] = -1;
    i32 one = most_often_best(wave, q, -1), two = one < 0 ? -1 : most_often_best(wave, q, one);
    if (two < 0) continue;
    Bases query = wave.sequences[number];
    i64 pair[2] = {q * CANDIDATES + one, q * CANDIDATES + two};
    const u8 *a = wave.columns + pair[0] * wave.longest, *b = wave.columns + pair[1] * wave.longest;
    Votes all, before;
    for (i32 at = 0; at < query.length; ++at) all.add(query, a, b, at);
    f64 best = 0;
    for (i32 at = 0; at < query.length; ++at) {
      before.add(query, a, b, at);
      bool swap = before.second > before.first;
      i32 first = all.first - before.first, second = all.second - before.second;
      Side left{greater(before.first, before.second), lesser(before.first, before.second), before.neither};
      Side right{swap ? first : second, swap ? second : first, all.neither - before.neither};
      i32 gain = lesser(left.yes - left.no, right.yes - right.no);  // over the closer parent alone
      if (gain <= 0 || (exact && left.no + right.no + all.neither)) continue;
      f64 score = left.score() * right.score();
      if (score <= best) continue;
      bool chimeric = exact || (score >= LEAST_SCORE && lesser(left.yes, right.yes) >= LEAST_DIFFERENCES &&
                                1000 * gain >= LEAST_DIVERGENCE_PER_MILLE * all.columns);
      verdicts.left[number] = chimeric ? wave.candidates[pair[swap]] : -1;
      verdicts.right[number] = chimeric ? wave.candidates[pair[!swap]] : -1;
      verdicts.crossover[number] = at + 1, verdicts.score[number] = best = score;
    }
  }
}
