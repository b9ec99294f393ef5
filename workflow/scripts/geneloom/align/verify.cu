// From the hits of chosen seeds to scored candidates.
#include "edits.cuh"
#include "extend.cuh"
#include "seeds.cuh"

#ifndef END_TO_END
#define END_TO_END 0
#endif

// Hits taken together, so that on the CPU their cache misses overlap.
constexpr i32 RUN = GPU ? 1 : 64;

struct Hit {
  u32 entry;
  u32 place;  // its row, then its position in the shard
  u32 sequence;
  u8 seed;
  bool reverse;
};

// Fills in `count` hits from number `first` on, as numbered by entry, strand, seed and row.
INLINE void list_hits(const Seeds& seeds, const i64* first_hit, i64 entries, i64 first, i32 count, Hit* hits) {
  i64 entry = upper_bound(first_hit, entries, first) - 1;
  u32 skip = first - first_hit[entry];
  for (i32 listed = 0;; ++entry)
    for (i32 reverse = 0; reverse < 2; ++reverse)
      for (u64 rest = seeds.chosen[2 * entry + reverse]; rest; rest &= rest - 1) {
        i32 seed = trailing_zeros(rest);
        Rows rows = seeds.rows[seeds.slot(entry, reverse, seed)];
        for (; skip < rows.size(); ++skip) {
          hits[RUN == 1 ? 0 : listed] = {(u32)entry, rows.begin + skip, 0, (u8)seed, reverse == 1};
          if (++listed == count) return;
        }
        skip -= rows.size();
      }
}

// Whether the hit is a true one, and the first on its diagonal: no earlier chosen seed matches there.
INLINE bool is_first_hit(Strand read, Subject subject, i32 diagonal, SeedPlan plan, u64 chosen, i32 seed) {
  u32 whole = low_bits(plan.length);
  i32 own = diagonal + plan.offset(seed);
  if (own + plan.length > subject.length || subject.text.n_window(subject.start + own) & whole) return false;
  for (u64 rest = chosen & ((1ull << seed) - 1); rest; rest &= rest - 1) {
    i32 at = plan.offset(trailing_zeros(rest));
    if (diagonal + at >= 0 && !(read.from(at).differ(subject.from(diagonal + at)) & whole)) return false;
  }
  return true;
}

// Scores each diagonal that the chosen seeds hit in a shard, once, and raises its read's `best`.
// Appends at least those that `narrow` would keep. An item is a run of hits.
KERNEL(score_hits, FmIndex fm, Rules rules, PackedReads packed, Seeds seeds, const i64* first_hit,
       i64 entries, i32* best, Growing found) {
  Appender<Candidate> out(found);
  FOR_EACH(run) {
    Hit hits[RUN];
    i32 count = RUN == 1 ? 1 : lesser<i64>(RUN, first_hit[entries] - run * RUN);
    list_hits(seeds, first_hit, entries, run * RUN, count, hits);
    for (i32 at = 0; at < count; ++at) prefetch(fm.positions + (hits[at].place >> fm.sample_shift));
    for (i32 at = 0; at < count; ++at) {
      u32 position = hits[at].place = fm.locate(hits[at].place);
      prefetch(fm.text.hints + (position >> HINT_SHIFT));
      prefetch(fm.text.planes + (position >> 5) - 3), prefetch(fm.text.planes + (position >> 5) + 4);
    }
    for (i32 at = 0; at < count; ++at)
      hits[at].sequence = fm.text.first_sequence + fm.text.sequence_at(hits[at].place);
    SeedPlan plan{};
    for (i32 at = 0, planned = -1; at < count; ++at) {
      Hit hit = hits[at];
      u32 number = seeds.read(hit.entry), one_in = seeds.one_in[2 * hit.entry + hit.reverse];
      Strand read = packed.strand(number, hit.reverse);
      if (read.length != planned) plan = plan_seeds(rules, planned = read.length, seeds.dense);
      Subject subject = Subject::of(fm.text, hit.sequence);
      i32 diagonal = (i32)(hit.place - subject.start) - plan.offset(hit.seed);
      if (one_in > 1 && (u32)mix_bits(((u64)hit.sequence << 32 | (u32)diagonal) + mix_bits(read.words[0].low & low_bits(SHORTEST_READ))) % one_in) continue;
      if (!is_first_hit(read, subject, diagonal, plan, seeds.chosen[2 * hit.entry + hit.reverse], hit.seed)) continue;
      Candidate candidate{number, hit.sequence, diagonal, -1};
      candidate.reverse = hit.reverse;
      i32 hope = 0;
      if (END_TO_END) {
        extend_end_to_end(read, subject, rules.edit_budget[read.length], candidate);
        if (candidate.certainty == REJECTED) continue;
      } else {
        extend_without_gaps(read, subject, candidate);
        hope = hope_from_gaps(candidate, read.length, subject.length);
      }
      raise_to(best + number, candidate.rank);
      if (candidate.rank + hope >= *(volatile i32*)(best + number) - KEPT_WITHIN) out.add(candidate);
    }
  }
}

// Of the candidates found in a shard, passes on those that come near their read's best, and lists as
// `hopeful` those that gaps might bring near it.
KERNEL(narrow, Text text, PackedReads packed, const Candidate* found, const i32* best, Growing kept,
       Growing hopeful) {
  Appender<Candidate> keep(kept);
  Appender<u32> try_gaps(hopeful);
  FOR_EACH(at) {
    Candidate candidate = found[at];
    i32 hope = 0;
    if (!END_TO_END && candidate.certainty == ESTIMATED)
      hope = hope_from_gaps(candidate, packed.length[candidate.read], Subject::of(text, candidate.sequence).length);
    if (candidate.rank + hope < best[candidate.read] - KEPT_WITHIN) continue;
    if (hope) try_gaps.add(at);
    else keep.add(candidate);
  }
}

// Extends the hopeful across gaps and raises `best`. Keeps at least those that come near it.
KERNEL(try_gaps, Text text, PackedReads packed, const Candidate* found, const u32* hopeful, i32* best,
       Growing kept) {
  Appender<Candidate> keep(kept);
  FOR_EACH(at) {
#if !GPU
    if (at + 4 < items) {
      const Candidate& ahead = found[hopeful[at + 4]];
      const Planes* planes = text.planes + ((i64)Subject::of(text, ahead.sequence).start + ahead.diagonal) / 32;
      prefetch(planes), prefetch(planes + 6);
    }
#endif
    Candidate candidate = found[hopeful[at]];
    Strand read = packed.strand(candidate.read, candidate.reverse);
    extend_across_gaps(read, Subject::of(text, candidate.sequence), candidate);
    raise_to(best + candidate.read, candidate.rank);
    if (candidate.rank >= *(volatile i32*)(best + candidate.read) - KEPT_WITHIN) keep.add(candidate);
  }
}
