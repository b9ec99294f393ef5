// Myers' bit-parallel edit distance (J. ACM 46:395, 1999): one word of one column.
#pragma once
#include "portable.cuh"

// Bit r of `plus` (`minus`) says that row r's cell is one more (less) than the cell above it.
template <class Word> struct MyersColumn {
  Word plus = ~(Word)0, minus = 0;

  // Moves one text letter on. `equal` marks the rows whose letter matches it, and `above` is the
  // change along the row above this word: 0 where an alignment may start anywhere in the text,
  // 1 where it may not, or what the word above returned. Returns the change along row `last`.
  INLINE i32 advance(Word equal, i32 above, i32 last = 8 * sizeof(Word) - 1) {
    Word falls = above < 0, rises = above > 0;
    Word vertical = equal | minus;
    equal |= falls;
    Word horizontal = (((equal & plus) + plus) ^ plus) | equal;
    Word row_plus = minus | ~(horizontal | plus);
    Word row_minus = plus & horizontal;
    i32 below = (i32)(row_plus >> last & 1) - (i32)(row_minus >> last & 1);
    row_plus = row_plus << 1 | rises;
    row_minus = row_minus << 1 | falls;
    plus = row_minus | ~(vertical | row_plus);
    minus = row_plus & vertical;
    return below;
  }
};
