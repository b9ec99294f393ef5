// The kernels' view of overlap.Overlaps.
#pragma once
#include "../sequence/two_bit.cuh"

// `read[read_start:read_end]`, on the strand that `reverse` says, aligns to `target[start:end]`.
struct Overlap {
  i32 edits;  // -1 if there is no alignment
  i32 gaps;   // runs of inserted or of deleted bases, where a few matches do not end a run
  i32 start;
  i32 end;
  i32 read_start;
  i32 read_end;
  i32 reverse;
};

enum EditKind : u32 { SUBSTITUTION, INSERTION, DELETION };

// One base that the read substitutes or lacks at a position of the target, or inserts before it.
// From the lowest bit: the base (2 bits), the kind (2), whether it is a gap that only changes the
// length of a homopolymer (1), and the position.
struct Edit {
  u32 bits;

  static INLINE Edit of(i32 position, EditKind kind, u32 base, bool in_homopolymer) {
    return {(u32)position << 5 | (u32)in_homopolymer << 4 | kind << 2 | base};
  }
  INLINE i32 position() const { return bits >> 5; }
  INLINE EditKind kind() const { return EditKind(bits >> 2 & 3); }
  INLINE bool in_homopolymer() const { return bits >> 4 & 1; }
  INLINE u32 base() const { return bits & 3; }
};

struct Overlaps {
  TwoBit reads;
  TwoBit targets;
  const i32* read;  // of each pair
  const i32* target;
  Overlap* rows;
  Edit* scripts;  // room for `stride` edits a pair, listed from the start; or null
  i64 stride;

  INLINE Edit* script(i64 pair) const { return scripts + pair * stride; }
};
