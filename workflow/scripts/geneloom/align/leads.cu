// From the hits of chosen seeds to leads.
#include "candidates.cuh"
#include "seeds.cuh"

// Hits taken together, so that on the CPU their cache misses overlap.
constexpr i32 RUN = GPU ? 1 : 64;
constexpr i32 HITS_PER_MARK = 64;

struct Hit {
  u32 entry;
  u32 place;  // its row, then its position in the shard
  u8 seed;
  bool reverse;
};

// The kernels' view of seeding.HitNumbers. Hits are numbered by entry, strand, seed and row.
struct HitNumbers {
  const i64* first;  // for each entry, then their total
  u32* marks;        // the entry of every HITS_PER_MARK-th hit, and one more
  i64 entries;
};

KERNEL(mark_entries, HitNumbers numbers) {
  FOR_EACH(mark) {
    numbers.marks[mark] = upper_bound(numbers.first, numbers.entries, mark * HITS_PER_MARK) - 1;
  }
}

// Fills in `count` hits from number `first` on.
INLINE void list_hits(const Seeds& seeds, HitNumbers numbers, u64 first, i32 count, Hit* hits) {
  u32 entry = numbers.marks[first / HITS_PER_MARK];
  for (u32 left = numbers.marks[first / HITS_PER_MARK + 1] + 1 - entry; left > 1; left -= left / 2)
    entry += numbers.first[entry + left / 2] <= (i64)first ? left / 2 : 0;
  u32 skip = first - numbers.first[entry];
  for (i32 listed = 0;; ++entry)
    for (i32 reverse = 0; reverse < 2; ++reverse)
      for (u64 rest = seeds.chosen[2 * entry + reverse]; rest; rest &= rest - 1) {
        i32 seed = trailing_zeros(rest);
        Rows rows = seeds.rows[seeds.slot(entry, reverse, seed)];
        for (; skip < rows.size(); ++skip) {
          hits[RUN == 1 ? 0 : listed] = {entry, rows.begin + skip, (u8)seed, reverse == 1};
          if (++listed == count) return;
        }
        skip -= rows.size();
      }
}

// For sampling: it differs from read to read, and does not depend on the sharding.
INLINE u32 lot_of(const Lead& lead, Strand read) {
  u64 place = (u64)lead.sequence << 32 | (u32)lead.diagonal;
  return (u32)mix_bits(place + mix_bits(read.words[0].low & low_bits(SHORTEST_READ)));
}

// About the least and the most that an alignment on a diagonal ranks, by counting mismatches. Those
// between runs of 8 matches are taken to be real, unless two gaps would be cheaper; beyond the
// outermost runs, a gap might mend them all.
struct Glance {
  static constexpr i32 LOSS = MATCH + MISMATCH, TWO_GAPS = 20;
  i32 overlap;
  i32 mismatches = 0, loss = 0;
  i32 pending = 0, most_pending_loss = LOSS;  // of the mismatches since the last run

  INLINE void add(u32 differ, u32 unknown, u32 compared) {
    i32 count = popcount(differ);
    mismatches += count;
    if (differ & unknown) count = popcount(differ &= ~unknown);
    u32 runs = compared ^ differ;
    runs &= runs >> 1, runs &= runs >> 2, runs &= runs >> 4;
    i32 before = popcount(differ & (runs - 1) & ~runs);
    i32 after = popcount(differ >> (31 - leading_zeros(runs | 1)));
    i32 loss_among = lesser(LOSS * (count - before - after), TWO_GAPS);
    pending += before;
    loss += runs ? lesser(LOSS * pending, most_pending_loss) + loss_among : 0;
    pending = runs ? after : pending, most_pending_loss = runs ? TWO_GAPS : most_pending_loss;
  }
  INLINE i32 assured() const { return MATCH * overlap - LOSS * mismatches; }
  INLINE i32 promise() const { return MATCH * overlap - loss - (pending ? LOSS : 0); }
};

// Takes a glance along a hit's diagonal. False if the hit leaves its sequence or covers an N, or
// if an earlier seed matches there too. `seeds` has a bit for each chosen one, up to the hit's own.
INLINE bool glance_if_first(Strand read, Subject subject, i32 diagonal, SeedPlan plan, u64 seeds,
                            Glance& glance) {
  i32 from = greater(-diagonal, 0), to = lesser(read.length, subject.length - diagonal);
  auto end_of_next = [&] {
    return seeds ? plan.offset(trailing_zeros(seeds)) + plan.length : to + 1;
  };
  i32 seed_end = end_of_next();
  u32 earlier = ~0u;  // the last word's mismatches; nothing matches ahead of the sequence
  bool whole = false;
  Cursor cursor(subject, diagonal + from);
  glance.overlap = to - from;
  for (i32 at = from; at < to; at += 32) {
    Bases ours = read.from(at), theirs = cursor.next();
    u32 compared = low_bits(to - at), differ = ours.differ(theirs) & compared;
    for (; seed_end <= lesser(at + 32, to); seed_end = end_of_next()) {
      u32 up_to_end = ((u64)differ << 32 | earlier) >> greater(seed_end - at, 0);
      whole = !(up_to_end >> (32 - plan.length));
      seeds &= seeds - 1;
      if (whole && seeds) return false;
    }
    glance.add(differ, ours.unknown | theirs.unknown, compared);
    earlier = differ;
  }
  return whole;
}

// Makes a lead of each diagonal that the chosen seeds hit in a shard, once, and raises its read's
// `assured` rank. Appends at least those that `list_promising` keeps. An item is a run of hits.
KERNEL(find_leads, FmIndex fm, Rules rules, PackedReads packed, Seeds seeds, HitNumbers numbers,
       i32* assured, Growing leads) {
  Appender<Lead> out(leads);
  FOR_EACH(run) {
    Hit hits[RUN];
    i32 count = RUN == 1 ? 1 : lesser<i64>(RUN, numbers.first[numbers.entries] - run * RUN);
    list_hits(seeds, numbers, run * RUN, count, hits);
    for (i32 at = 0; at < count; ++at) prefetch(fm.positions + (hits[at].place >> fm.sample_shift));
    for (i32 at = 0; at < count; ++at) {
      u32 position = hits[at].place = fm.locate(hits[at].place);
      prefetch(fm.text.hints + (position >> HINT_SHIFT));
      const Planes* word = fm.text.planes + (position >> 5);
      prefetch(word - 3), prefetch(word + 4);
    }
    for (i32 at = 0; !GPU && at < count; ++at)
      prefetch(fm.text.starts + fm.text.hints[hits[at].place >> HINT_SHIFT]);
    SeedPlan plan{};
    for (i32 at = 0, planned = -1; at < count; ++at) {
      Hit hit = hits[at];
      u32 number = seeds.read(hit.entry), strand = 2 * hit.entry + hit.reverse;
      Strand read = packed.strand(number, hit.reverse);
      if (read.length != planned) plan = plan_seeds(rules, planned = read.length, seeds.dense);
      Lead lead{number, 0, 0, 0, hit.reverse};
      Subject subject = Subject::around(fm.text, hit.place, lead.sequence);
      lead.diagonal = (i32)(hit.place - subject.start) - plan.offset(hit.seed);
      if (seeds.one_in[strand] > 1 && lot_of(lead, read) % seeds.one_in[strand]) continue;
      Glance glance;
      u64 up_to_own = seeds.chosen[strand] & ((2ull << hit.seed) - 1);
      if (!glance_if_first(read, subject, lead.diagonal, plan, up_to_own, glance)) continue;
      if (!rules.end_to_end()) {
        lead.promise = glance.promise();
        if (lead.promise < raise_to(assured + number, glance.assured()) - KEPT_WITHIN) continue;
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
    if (Subject::is_in(text, lead.sequence) && lead.promise >= assured[lead.read] - KEPT_WITHIN)
      out.add(at);
  }
}
