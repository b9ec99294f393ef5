// A filter for patterns such as poly-A, whose words are everywhere: a match needs nearly all of
// the pattern's commonest letter within one pattern's length of the text. N counts as A.
#pragma once
#include "page.cuh"

struct Bias {
  Word low, high;  // the letter's code in every bit
  i32 needed;      // of that letter in the text
  i32 span;        // the most letters of text that a match covers

  INLINE i32 count(View sequence, i32 at) const {
    Letters letters = sequence.fetch(at);
    Word same = ~((letters.low ^ low) | (letters.high ^ high));
    i32 left = sequence.length - at;
    return popcount(left < WORD_BITS ? same & ~(ALL_BITS << left) : same);
  }

  static INLINE Bias of(View pattern, Demand demand) {
    Bias best{0, 0, 0, pattern.length + demand.edits};
    for (i32 code = 0; code < 4; ++code) {
      Bias bias{code & 1 ? ALL_BITS : 0, code & 2 ? ALL_BITS : 0, demand.kept - best.span,
                best.span};
      for (i32 at = 0; at < pattern.length; at += WORD_BITS) bias.needed += bias.count(pattern, at);
      if (bias.needed > best.needed) best = bias;
    }
    return best;
  }

  INLINE bool is_above(i32 percent) const { return 100ll * needed > (i64)percent * span; }

  // False if no match can lie on `diagonals`.
  INLINE bool allows(View text, Diagonals diagonals) const {
    if (!is_above(35)) return true;
    i32 first = greater(diagonals.low, 0), stop = lesser(diagonals.high + span, text.length);
    i32 window = (span / WORD_BITS + 2) * WORD_BITS, found = 0;
    for (i32 at = first; at < stop; at += WORD_BITS) {
      found += count(text, at) - (at - window >= first ? count(text, at - window) : 0);
      if (found >= needed) return true;
    }
    return false;
  }
};
