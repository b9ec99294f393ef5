// UCHIME's model of a query as two parents (Edgar et al., Bioinformatics 27:2194, 2011).
#include "wave.cuh"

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
  UNROLL for (i32 c = 0; c < CANDIDATES; ++c)
    if (wins[c] > most_wins) most_wins = wins[c], winner = c;
  return winner;
}

// One side of a crossover: votes for its parent, for the other parent, and for neither.
struct Side {
  i32 yes, no, abstain;

  INLINE f64 score() const { return yes / (8 * (no + 1.4) + abstain); }
};

// The columns of part of the three-way alignment. Those at or beside a gap are left out.
struct Votes {
  i32 columns = 0, first = 0, second = 0, neither = 0;

  INLINE Side side(bool of_second) const {
    return {of_second ? second : first, of_second ? first : second, neither};
  }
  INLINE Votes without(Votes part) const {
    return {columns - part.columns, first - part.first, second - part.second,
            neither - part.neither};
  }
  INLINE void add(Bases query, const u8* a, const u8* b, i32 at) {
    u32 around = a[at] | b[at];
    if (at) around |= (a[at - 1] | b[at - 1]) & GAP;
    if (at + 1 < query.length) around |= a[at + 1] | b[at + 1];
    if (around & (GAP | EXTRA)) return;
    bool with_a = a[at] == query[at], with_b = b[at] == query[at];
    first += with_a && !with_b, second += with_b && !with_a;
    neither += !with_a && !with_b, ++columns;
  }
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
      Side left = before.side(swap), right = all.without(before).side(!swap);
      i32 gain = lesser(left.yes - left.no, right.yes - right.no);  // over the closer parent alone
      if (gain <= 0 || (exact && left.no + right.no + all.neither)) continue;
      f64 score = left.score() * right.score();
      if (score <= best) continue;
      bool distinct = lesser(left.yes, right.yes) >= LEAST_DIFFERENCES &&
                      1000 * gain >= LEAST_DIVERGENCE_PER_MILLE * all.columns;
      bool chimeric = exact || (distinct && score >= LEAST_SCORE);
      verdicts.left[number] = chimeric ? wave.candidates[pair[swap]] : -1;
      verdicts.right[number] = chimeric ? wave.candidates[pair[!swap]] : -1;
      verdicts.crossover[number] = at + 1, verdicts.score[number] = best = score;
    }
  }
}
