// From the hits of chosen seeds to leads.
#include "candidates.cuh"
#include "seeds.cuh"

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

// For sampling: it differs from read to read, and does not depend on the sharding.
INLINE u32 lot_of(const Lead& lead, Strand read) {
  u64 place = (u64)lead.sequence << 32 | (u32)lead.diagonal;
  return (u32)mix_bits(place + mix_bits(read.words[0].low & low_bits(SHORTEST_READ)));
}

struct Glance {
  i32 assured, promise;
};

// About the least and the most that an alignment on this diagonal ranks, by counting mismatches.
// Those between runs of 8 matches are taken to be real, unless two gaps would be cheaper; beyond
// the outermost runs, a gap might mend them all.
INLINE Glance glance(Strand read, Subject subject, i32 diagonal) {
  constexpr i32 LOSS = MATCH + MISMATCH, TWO_GAPS = 20;
  i32 from = greater(-diagonal, 0), to = lesser(read.length, subject.length - diagonal);
  i32 mismatches = 0, pending = 0, loss = 0, most_loss = LOSS;
  for (i32 at = from; at < to; at += 32) {
    Bases ours = read.from(at), theirs = subject.from(diagonal + at);
    u32 compared = low_bits(to - at), differ = ours.differ(theirs) & compared;
    mismatches += popcount(differ);
    differ &= ~(ours.unknown | theirs.unknown);
    u32 runs = compared ^ differ;
    runs &= runs >> 1, runs &= runs >> 2, runs &= runs >> 4;
    u32 before = differ & (runs - 1) & ~runs, after = runs ? differ >> (31 - leading_zeros(runs)) : 0;
    pending += popcount(before);
    i32 among = popcount(differ ^ before) - popcount(after);
    loss += runs ? lesser(LOSS * pending, most_loss) + lesser(LOSS * among, TWO_GAPS) : 0;
    pending = runs ? popcount(after) : pending, most_loss = runs ? TWO_GAPS : most_loss;
  }
  return {MATCH * (to - from) - LOSS * mismatches, MATCH * (to - from) - loss - (pending ? LOSS : 0)};
}

// Makes a lead of each diagonal that the chosen seeds hit in a shard, once, and raises its read's
// `assured` rank. Appends at least those that `list_promising` would keep. An item is a run of hits.
KERNEL(find_leads, FmIndex fm, Rules rules, PackedReads packed, Seeds seeds, const i64* first_hit,
       i64 entries, i32* assured, Growing leads) {
  Appender<Lead> out(leads);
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
      u32 number = seeds.read(hit.entry), strand = 2 * hit.entry + hit.reverse;
      Strand read = packed.strand(number, hit.reverse);
      if (read.length != planned) plan = plan_seeds(rules, planned = read.length, seeds.dense);
      Subject subject = Subject::of(fm.text, hit.sequence);
      Lead lead{number, hit.sequence, (i32)(hit.place - subject.start) - plan.offset(hit.seed), 0, hit.reverse};
      if (seeds.one_in[strand] > 1 && lot_of(lead, read) % seeds.one_in[strand]) continue;
      if (!is_first_hit(read, subject, lead.diagonal, plan, seeds.chosen[strand], hit.seed)) continue;
      if (!rules.end_to_end()) {
        Glance ranks = glance(read, subject, lead.diagonal);
        lead.promise = ranks.promise;
        if (ranks.promise < raise_to(assured + number, ranks.assured) - KEPT_WITHIN) continue;
      }
      out.add(lead);
    }
  }
}

// Lists the leads in a shard that promise to come near their read's assured rank.
KERNEL(list_promising, Text text, const Lead* leads, const i32* assured, Growing promising) {
  Appender<u32> out(promising);
  FOR_EACH(at) {
    Lead lead = leads[at];
    if (Subject::is_in(text, lead.sequence) && lead.promise >= assured[lead.read] - KEPT_WITHIN) out.add(at);
  }
}
