// From each read's candidates to its nearest target. Candidate c of read i is pair c * items + i.
#include "../pairwise/overlap.cuh"

constexpr i32 CANDIDATES = 4;
constexpr i32 LEAST_OVERLAP = 300;  // bases, unless that is most of the target

struct Hits {
  i32* target;  // or -1 for none
  Overlap* rows;
};

// A read that has a hit needs aligning only to the targets that are `added`; the others get -1.
KERNEL(list_pairs, const i32* numbers, const i32* candidates, Hits known, const bool* added,
       i32* read, i32* target) {
  FOR_EACH(i) {
    for (i32 c = 0; c < CANDIDATES; ++c) {
      i32 candidate = candidates[i * CANDIDATES + c];
      bool is_due = candidate >= 0 && (known.target[i] < 0 || added[candidate]);
      read[c * items + i] = numbers[i], target[c * items + i] = is_due ? candidate : -1;
    }
  }
}

INLINE bool is_most_of(i32 part, i32 length) { return 4 * part >= 3 * length; }
INLINE bool is_nearly_all(i32 part, i32 length) { return 10 * part >= 9 * length; }

// Puts in `hits` the best of each read's pairs and the hit that it had. See Targets.nearest.
KERNEL(choose, Overlaps pairs, bool contained, Hits hits) {
  FOR_EACH(i) {
    i32 read_length = pairs.reads.lengths[pairs.read[i]], longest = 0;
    i32 targets[CANDIDATES + 1];
    Overlap rows[CANDIDATES + 1];
    for (i32 c = 0; c <= CANDIDATES; ++c) {
      targets[c] = c < CANDIDATES ? pairs.target[c * items + i] : hits.target[i];
      if (targets[c] < 0) continue;
      Overlap row = rows[c] = c < CANDIDATES ? pairs.rows[c * items + i] : hits.rows[i];
      bool covers_target = is_most_of(row.end - row.start, pairs.targets.lengths[targets[c]]);
      bool covers_read = is_most_of(row.read_end - row.read_start, read_length);
      bool is_valid = row.edits >= 0 && (covers_read || (covers_target && !contained)) &&
                      (covers_target || row.end - row.start >= LEAST_OVERLAP);
      if (is_valid) longest = greater(longest, row.end - row.start);
      if (!is_valid) targets[c] = -1;
    }
    u64 best = ~0ull;
    hits.target[i] = -1, hits.rows[i] = {};
    for (i32 c = 0; c <= CANDIDATES; ++c) {
      if (targets[c] < 0) continue;
      // A much shorter alignment must not win by the edits that it leaves out.
      i32 overlap = rows[c].end - rows[c].start;
      if (!is_nearly_all(overlap, longest)) continue;
      bool is_partial = !is_nearly_all(overlap, pairs.targets.lengths[targets[c]]);
      u64 key = (2ull * rows[c].edits + is_partial) << 32 | targets[c];
      if (key < best) best = key, hits.target[i] = targets[c], hits.rows[i] = rows[c];
    }
  }
}
