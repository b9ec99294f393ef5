// Cuts degenerate primers, and all that lies outside them, from reads.
#include "../formats/reads.cuh"
#include "../reads/patterns.cuh"
#include "fragments.cuh"

constexpr i32 LEAST_PARTIAL = 6;  // bases of the far primer that are cut from a single read's end
constexpr i32 LONGEST_DIMER = 16;  // bases between two primers that have no template
constexpr i32 KEPT = 1, TURNED = 2, COMPLETE = 4;  // as in fragments.py

// Patterns 2p and 2p + 1 are primer p and its reverse complement. Role 0 is the forward primers,
// which come first, and role 1 the reverse ones.
struct Primers {
  Patterns patterns;
  i32 forward_count;
  i32 reach;  // 0 for anywhere
  i32 forward_clip;
  i32 reverse_clip;
  bool required;
  bool either_suffices;
  bool turn_by_sequence;  // with no primers, the mate that sorts first is the forward read
  bool drop_turned;  // a single read from the reverse primer that stops short of the forward one

  INLINE i32 first(i32 role) const { return role ? forward_count : 0; }
  INLINE i32 stop(i32 role) const { return role ? patterns.count / 2 : forward_count; }
  INLINE bool any(i32 role) const { return first(role) < stop(role); }
  INLINE i32 clip(i32 role) const { return role ? reverse_clip : forward_clip; }

  // Where the earliest primer of a role ends, or -1.
  INLINE i32 end_of_near(i32 role, const u8* letters, i32 length) const {
    i32 end = -1, sought = reach ? lesser(length, reach) : length;
    for (i32 p = first(role); p < stop(role); ++p) {
      Occurrence primer = patterns[2 * p].first_in(letters, sought);
      if (primer.found() && (end < 0 || primer.end < end)) end = primer.end;
    }
    return end;
  }

  // Where the earliest reverse complement of a role's primers starts after `from`, or -1.
  INLINE i32 start_of_far(i32 role, const u8* letters, i32 from, i32 length) const {
    i32 start = -1;
    for (i32 p = first(role); p < stop(role); ++p) {
      Occurrence primer = patterns[2 * p + 1].first_in(letters + from, length - from);
      if (primer.found() && (start < 0 || from + primer.start < start)) start = from + primer.start;
    }
    return start;
  }

  // Where the first bases of such a reverse complement end the read, or `length`.
  INLINE i32 start_of_partial(i32 role, const u8* letters, i32 from, i32 length) const {
    i32 kept = length - from;
    for (i32 p = first(role); p < stop(role); ++p)
      kept = lesser(
          kept, patterns[2 * p + 1].at_end_of(letters + from, length - from, LEAST_PARTIAL).start);
    return from + kept;
  }
};

// The most bases kept after a primer, or 0 for all: of a single read that stops short of the far
// primer, and of each file's reads.
struct Cuts {
  i32 single;
  i32 fq1;
  i32 fq2;
};

// What is kept of the first read and of the second, and flags. Without KEPT the rest means nothing.
struct Kept {
  i32 start, end, mate_start, mate_end, flags;
};

// A pair needs a primer of each role that has any. Mates keep what runs through into the far
// primer, since merging drops it; but a dimer is too short to merge, and is emptied here.
INLINE Kept trim_pair(const Primers& primers, const u8* one, i32 one_length, const u8* two,
                      i32 two_length) {
  i32 wanted = primers.any(0) + primers.any(1), most = -1, turned = 0, start = 0, mate_start = 0;
  for (i32 way = 0; way < 2 && most < wanted; ++way) {
    i32 a = primers.end_of_near(way, one, one_length);
    i32 b = primers.end_of_near(!way, two, two_length), found = (a >= 0) + (b >= 0);
    if (found > most) most = found, turned = way, start = a, mate_start = b;
  }
  if (primers.required && most < wanted) return {};
  if (primers.turn_by_sequence) {
    i32 at = 0, shared = lesser(one_length, two_length);
    while (at < shared && one[at] == two[at]) ++at;
    turned = at < shared && two[at] < one[at];
  }
  start = lesser(greater(start, primers.clip(turned)), one_length);
  mate_start = lesser(greater(mate_start, primers.clip(!turned)), two_length);
  i32 sought = primers.any(!turned) ? primers.patterns.lengths[2 * primers.first(!turned)] : 0;
  sought = lesser(one_length, start + LONGEST_DIMER + sought);
  if (primers.start_of_far(!turned, one, start, sought) >= 0) return {0, 0, 0, 0, KEPT};
  return {start, one_length, mate_start, two_length, KEPT | turned * TURNED};
}

// A single read needs the primer that it starts with, or in long reads either one.
INLINE Kept trim_single(const Primers& primers, const u8* letters, i32 length, i32 longest) {
  i32 most = -1, turned = 0, start = 0, end = 0, enough = primers.either_suffices ? 3 : 2;
  for (i32 way = 0; way < 2 && most < enough; ++way) {
    i32 near = primers.end_of_near(way, letters, length), from = greater(near, 0);
    if (primers.either_suffices && primers.reach) from = greater(from, length - primers.reach);
    i32 far = primers.start_of_far(!way, letters, from, length), found = 2 * (near >= 0) + (far >= 0);
    if (found > most) most = found, turned = way, start = near, end = far;
  }
  if (primers.required && most < (primers.either_suffices ? 1 : 2)) return {};
  start = lesser(greater(start, primers.clip(turned)), end < 0 ? length : end);
  if (end < 0) end = primers.start_of_partial(!turned, letters, start, length);
  bool complete = end < length;
  if (!complete && turned && primers.drop_turned) return {0, 0, 0, 0, KEPT};
  if (!complete) end = greater(start, end - primers.clip(!turned));
  if (!complete && longest) end = lesser(end, start + longest);
  return {start, end, 0, 0, KEPT | turned * TURNED | complete * COMPLETE};
}

INLINE void place(Fragments out, i64 mate, Reads reads, i64 read, i32 start, i32 end, i32 longest) {
  out.bases_start[mate] = reads.bases_start[read] + start;
  out.quality_start[mate] = reads.quality_start[read] + start;
  out.length[mate] = longest ? lesser(end - start, longest) : end - start;
}

// Turns each pair or single read into a fragment, and gives it flags, which are 0 if it is dropped.
// The forward primers are sought in the first read, and failing that the other way round.
KERNEL(trim, Reads reads, Primers primers, Cuts cuts, Fragments out, i32* flags) {
  FOR_EACH(i) {
    i64 first = reads.paired ? 2 * i : i, second = first + reads.paired;
    const u8* letters = reads.bases(first);
    i32 length = reads.length[first];
    Kept kept{};
    if (length && reads.paired)
      kept = trim_pair(primers, letters, length, reads.bases(second), reads.length[second]);
    else if (length)
      kept = trim_single(primers, letters, length, cuts.single);
    bool turned = kept.flags & TURNED;
    flags[i] = kept.flags;
    place(out, 2 * i + turned, reads, first, kept.start, kept.end, cuts.fq1);
    place(out, 2 * i + !turned, reads, second, kept.mate_start, kept.mate_end, cuts.fq2);
  }
}

// Seeks every primer at both ends of every fragment: at the start of the first read; and at the
// start of the second or, as its reverse complement, at the end of a single read. An item is a
// (fragment, end, primer). It gets the bases outside the primer, and its edits or -1.
KERNEL(locate, Reads reads, Patterns patterns, i32 reach, i32* offsets, i32* edits) {
  FOR_EACH(item) {
    i32 count = patterns.count / 2, p = item % count, end = item / count % 2;
    i64 fragment = item / count / 2, read = reads.paired ? 2 * fragment + end : fragment;
    i32 length = reads.length[read], sought = reach ? lesser(length, reach) : length;
    bool far = end && !reads.paired;
    const u8* letters = reads.bases(read) + (far ? length - sought : 0);
    Occurrence found = patterns[2 * p + far].first_in(letters, sought);
    offsets[item] = far ? sought - found.end : found.start;
    edits[item] = found.edits;
  }
}
