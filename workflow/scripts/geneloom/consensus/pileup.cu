// Votes among the reads of a group, which are aligned to the group's draft.
#include "../pairwise/overlap.cuh"

constexpr i32 MARGIN = 64;  // bases by which a vote can lengthen each end of a draft
constexpr u32 DELETED = 4;

// The votes at one position. A group has at most 255 reads.
struct Column {
  u8 votes[5];     // for each base, and for DELETED
  u8 inserted[4];  // for each base, as the first of those that a read inserts before the position
  u8 entering;     // reads whose alignment starts here, less those whose alignment has just ended

  // The commonest call; of equals `preferred`, or else the first.
  INLINE u32 winner(u32 preferred) const {
    for (u32 call = 0; call <= DELETED; ++call)
      if (votes[call] > votes[preferred]) preferred = call;
    return preferred;
  }
  INLINE i32 depth() const { return votes[0] + votes[1] + votes[2] + votes[3] + votes[DELETED]; }
  INLINE i32 insertions() const { return inserted[0] + inserted[1] + inserted[2] + inserted[3]; }
};
EXPORT_SIZE(Column)

// Group g is the pairs from `firsts[g]` to `firsts[g + 1]`, and its draft is target g. Each worker
// has `width` columns: the longest draft's, with a margin at each end.
struct Groups {
  const i64* firsts;
  Column* columns;
  i64 width;
};

struct Pileup {
  Bases draft;
  Column* columns;  // from -MARGIN to draft.length + MARGIN
  i32 whole;        // reads that cover nine tenths of the draft

  // What a read has beyond the draft's ends votes as it stands, without gaps.
  INLINE void add_overhangs(Bases read, Overlap overlap) const {
    auto base = [&](i32 at) { return overlap.reverse ? 3 - read[read.length - 1 - at] : read[at]; };
    for (i32 by = 1; by <= lesser(overlap.read_start, MARGIN); ++by)
      ++columns[-by].votes[base(overlap.read_start - by)];
    for (i32 by = 0; by < lesser(read.length - overlap.read_end, MARGIN); ++by)
      ++columns[draft.length + by].votes[base(overlap.read_end + by)];
  }

  // An edit takes its read's vote from the draft's base, which gets all votes afterwards.
  INLINE void add_edits(const Edit* script, i32 edits, bool homopolymers) const {
    i32 inserted_at = -1;
    for (i32 e = 0; e < edits; ++e) {
      Edit edit = script[e];
      if (edit.in_homopolymer() && !homopolymers) continue;
      Column& column = columns[edit.position()];
      if (edit.kind() == INSERTION) {
        column.inserted[edit.base()] += edit.position() != inserted_at;
        inserted_at = edit.position();
      } else {
        ++column.votes[edit.kind() == DELETION ? DELETED : edit.base()];
        --column.votes[draft[edit.position()]];
      }
    }
  }

  // Without `homopolymers`, gaps that only change their lengths are passed over.
  static INLINE Pileup of(const Overlaps& pairs, const Groups& groups, i64 group, i64 worker,
                          bool homopolymers) {
    Pileup pileup{pairs.targets[group], groups.columns + worker * groups.width + MARGIN, 0};
    i32 length = pileup.draft.length;
    for (i32 at = -MARGIN; at < length + MARGIN; ++at) pileup.columns[at] = {};
    for (i64 pair = groups.firsts[group]; pair < groups.firsts[group + 1]; ++pair) {
      Overlap overlap = pairs.rows[pair];
      if (overlap.edits < 0) continue;
      pileup.whole += 10 * (overlap.end - overlap.start) >= 9 * length;
      ++pileup.columns[overlap.start].entering, --pileup.columns[overlap.end].entering;
      pileup.add_edits(pairs.script(pair), overlap.edits, homopolymers);
      pileup.add_overhangs(pairs.reads[pairs.read[pair]], overlap);
    }
    u8 depth = 0;
    for (i32 at = 0; at < length; ++at) {
      depth += pileup.columns[at].entering;
      pileup.columns[at].votes[pileup.draft[at]] += depth;
    }
    return pileup;
  }

  INLINE u32 call(i32 at) const {
    return columns[at].winner(at >= 0 && at < draft.length ? draft[at] : 0);
  }

  // The stretch in which calls most exceed two thirds of the votes, of which there should be half
  // as many as whole reads. So the ends that few reads reach, or on which they differ, are cut.
  INLINE void supported_stretch(i32& start, i32& stop) const {
    i32 best = 0, sum = 0, from = -MARGIN;
    start = stop = 0;
    for (i32 at = -MARGIN; at < draft.length + MARGIN; ++at) {
      i32 due = greater(columns[at].depth(), greater(whole / 2, 2));
      sum += 3 * columns[at].votes[call(at)] - 2 * due;
      if (sum <= 0) sum = 0, from = at + 1;
      if (sum > best) best = sum, start = from, stop = at + 1;
    }
  }
};

// The consensus of group g goes to `words + starts[g]`, which is zero, with room for twice its
// columns. `unconfirmed` counts the calls on which no two reads agree.
struct Consensuses {
  u64* words;
  const i64* starts;
  i32* lengths;
  i32* unconfirmed;
  bool* changed;
};

KERNEL(vote, Overlaps pairs, Groups groups, Consensuses out) {
  FOR_EACH(group) {
    Pileup pileup = Pileup::of(pairs, groups, group, WORKER, true);
    i32 start, stop, length = 0, unconfirmed = 0;
    pileup.supported_stretch(start, stop);
    u64* words = out.words + out.starts[group];
    auto append = [&](u64 base) {
      words[length / WORD_BASES] |= base << 2 * (length % WORD_BASES);
      ++length;
    };
    for (i32 at = start; at < stop; ++at) {
      Column column = pileup.columns[at];
      if (at > start && 2 * column.insertions() > column.depth()) {
        u32 base = 0;
        for (u32 other = 1; other < 4; ++other)
          if (column.inserted[other] > column.inserted[base]) base = other;
        append(base);
      }
      u32 call = pileup.call(at);
      if (call != DELETED) append(call);
      unconfirmed += column.votes[call] < 2 || (column.depth() == 2 && column.insertions() == 1);
    }
    bool changed = length != pileup.draft.length;
    for (i32 w = 0; !changed && w < words_for(length); ++w)
      changed = words[w] != pileup.draft.words[w];
    out.lengths[group] = length, out.unconfirmed[group] = unconfirmed, out.changed[group] = changed;
  }
}

// Marks the reads that carry their group's commonest edit (of equals, the first), and counts all of
// the group's edits. Homopolymers' lengths are left out of both.
KERNEL(find_carriers, Overlaps pairs, Groups groups, bool* carries, i32* edits) {
  FOR_EACH(group) {
    Pileup pileup = Pileup::of(pairs, groups, group, WORKER, false);
    i32 total = 0, most = 0;
    Edit commonest{~0u};
    for (i32 at = 0; at < pileup.draft.length; ++at) {
      auto offer = [&](i32 votes, EditKind kind, u32 base) {
        total += votes;
        if (votes > most) most = votes, commonest = Edit::of(at, kind, base, false);
      };
      Column column = pileup.columns[at];
      for (u32 base = 0; base < 4; ++base)
        if (base != pileup.draft[at]) offer(column.votes[base], SUBSTITUTION, base);
      offer(column.votes[DELETED], DELETION, pileup.draft[at]);
      for (u32 base = 0; base < 4; ++base) offer(column.inserted[base], INSERTION, base);
    }
    edits[group] = total;
    for (i64 pair = groups.firsts[group]; pair < groups.firsts[group + 1]; ++pair) {
      bool found = false;
      for (i32 e = 0; e < pairs.rows[pair].edits; ++e)
        found |= pairs.script(pair)[e].bits == commonest.bits;
      carries[pair] = found;
    }
  }
}
