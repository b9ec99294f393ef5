#include "../kernels/bases.cuh"
#include "packed.cuh"

// Copies sequence `order[i]` to `words + starts[i]`; its other strand if `reversed` says so.
KERNEL(gather, Packed sequences, const i64* order, const bool* reversed, const i64* starts,
       u64* words) {
  FOR_EACH(i) {
    Bases bases = sequences[order[i]];
    for (i32 w = 0; w < words_for(bases.length); ++w)
      words[starts[i] + w] = bases.word(w, reversed && reversed[i]);
  }
}

// Writes sequence i as letters at `letters + offsets[i]`. An item is one of its `lanes` lanes.
KERNEL(spell, Packed sequences, const i64* offsets, i32 lanes, u8* letters) {
  FOR_EACH(item) {
    Bases bases = sequences[item / lanes];
    u8* out = letters + offsets[item / lanes];
    for (i32 at = item % lanes; at < bases.length; at += lanes) out[at] = base_letter(bases[at]);
  }
}
