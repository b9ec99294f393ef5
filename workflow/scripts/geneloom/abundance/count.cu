// Adds alignments to a sample's sums. All sums are integers, so their order does not matter.
#include "../formats/alignments.cuh"

constexpr u64 WHOLE = 1ull << 30;  // one count; finer than is stored, so that shares do not drift
constexpr i32 STORED_SHIFT = 10;   // from that unit to the stored one
constexpr i64 BILLION = 1000000000;
constexpr i32 PROPORTIONAL = 0, EVEN = 1, UNIQUE = 2;
// Workers spread their tallies over STRIPES rows: 101 bins of identity, then these.
constexpr i32 ALIGNED = 101, COUNTED = 102, CAPPED_READS = 103, TALLIES = 104, STRIPES = 64;

struct Rules {
  i64 min_identity;  // in billionths
  i64 min_fraction;  // likewise
  i32 min_aligned;
  i32 ties;
  i32 mates;  // reads that make up one count: 1 or 2
};

// What is counted on. A row is a sequence or, if `first` is not null, a window as in windows.py.
struct Rows {
  const i64* sequence_starts;  // in the catalogue, then the end
  const i64* starts;           // of each row, likewise
  const i64* first;            // each sequence's first row, then the number of rows

  INLINE i64 length_of(i64 sequence) const {
    return sequence_starts[sequence + 1] - sequence_starts[sequence];
  }
  INLINE i64 at(i64 sequence, i64 position) const {
    if (!first) return sequence;
    i64 windows = first[sequence + 1] - first[sequence];
    return first[sequence] + ((position + 1) * windows - 1) / length_of(sequence);
  }
};

struct Sums {
  Rows rows;
  u64* counts;        // of each row, in units of 1 / WHOLE
  u64* bases;         // in the stored unit
  u64* edits;         // likewise; null unless the rows are windows
  u64* covered;       // a bit for each base of the catalogue
  u64* tallies;
};

// One place of a read that waits for the sample's unique counts. A read's places are adjacent.
struct Tie {
  u32 sequence;
  u32 position;
  u16 span;
  u8 sharers;   // mates that share the fragment's count
  u8 edits;     // 255 stands for that or more
  u32 places;   // how many the read has, in its first place; 0 in the others
};
EXPORT_SIZE(Tie)

INLINE bool passes(const Alignments& found, i64 place, u32 length, const Rules& rules) {
  i64 columns = found.columns[place], aligned = found.aligned[place];
  return aligned >= rules.min_aligned && aligned * BILLION >= rules.min_fraction * length &&
         (columns - found.edits[place]) * BILLION >= rules.min_identity * columns;
}

INLINE u32 counted_places(const Alignments& found, i64 read, u32 length, const Rules& rules) {
  u32 places = 0;
  for (i64 place = found.first[read]; place < found.first[read + 1]; ++place)
    places += passes(found, place, length, rules);
  return rules.ties == UNIQUE && places > 1 ? 0 : places;
}

// The part of one count that lies between two running totals of weight. The parts add up to WHOLE.
INLINE u64 share_between(u64 before, u64 after, u64 total) {
  if (after - before == total) return WHOLE;
  return 2 * ((u64)((f64)after / total * (WHOLE / 2)) - (u64)((f64)before / total * (WHOLE / 2)));
}

// The bits of `word` that lie in [begin, end).
INLINE u64 bits_within(i64 word, i64 begin, i64 end) {
  return ~0ull << greater(begin - 64 * word, 0ll) & ~0ull >> greater(64 * word + 64 - end, 0ll);
}

INLINE void credit(const Sums& sums, const Tie& place, u64 share) {
  i64 row = sums.rows.at(place.sequence, place.position + place.span / 2);
  atomic_add(sums.counts + row, share >> (place.sharers - 1));
  atomic_add(sums.bases + row, share * place.span >> STORED_SHIFT);
  if (sums.edits) atomic_add(sums.edits + row, share * place.edits >> STORED_SHIFT);
  i64 begin = sums.rows.sequence_starts[place.sequence] + place.position, end = begin + place.span;
  for (i64 word = begin / 64; 64 * word < end; ++word) {
    u64 bits = bits_within(word, begin, end);
    if (bits & ~sums.covered[word]) atomic_or(sums.covered + word, bits);
  }
}

// How many Ties each read will leave.
KERNEL(count_ties, Alignments found, const u32* length, Rules rules, u32* ties) {
  FOR_EACH(read) {
    u32 places = found.places(read) > 1 ? counted_places(found, read, length[read], rules) : 0;
    ties[read] = places > 1 ? places : 0;
  }
}

// An item is `rules.mates` reads. Those with a passing place split one count equally. With
// PROPORTIONAL ties, a read with several such places goes to `ties + first_tie[read]` instead.
KERNEL(add, Alignments found, const u32* length, Rules rules, Sums sums, const i64* first_tie,
       Tie* ties) {
  u64* tallies = sums.tallies + WORKER % STRIPES * TALLIES;
  FOR_EACH(item) {
    i64 first = item * rules.mates;
    u32 one = counted_places(found, first, length[first], rules);
    u32 other = rules.mates == 2 ? counted_places(found, first + 1, length[first + 1], rules) : 0;
    u8 sharers = (one > 0) + (other > 0);
    if (found.first[first + rules.mates] > found.first[first]) atomic_add(tallies + ALIGNED, 1);
    if (sharers) atomic_add(tallies + COUNTED, 1);

    for (i64 read = first; read < first + rules.mates; ++read) {
      if (found.flags[read] & CAPPED) atomic_add(tallies + CAPPED_READS, 1);
      if (!found.places(read)) continue;
      i64 place = found.first[read];
      u32 columns = found.columns[place];
      atomic_add(tallies + 100 * (columns - found.edits[place]) / columns, 1);
      u32 places = read == first ? one : other;
      for (u32 done = 0; done < places; ++place) {
        if (!passes(found, place, length[read], rules)) continue;
        Tie tie{found.sequence[place], found.position[place], found.span[place], sharers,
                (u8)lesser<u32>(found.edits[place], 255), done ? 0 : places};
        if (places > 1 && rules.ties == PROPORTIONAL) ties[first_tie[read] + done] = tie;
        else credit(sums, tie, share_between(done, done + 1, places));
        ++done;
      }
    }
  }
}

// A sequence's weight is its unique count, in halves. Sequences that are cut into windows differ
// in length by far more than genes do, so theirs is for a fixed number of bases.
KERNEL(weigh, Sums sums, u64* weights) {
  constexpr u64 FIXED_BASES = 1 << 24;
  const i64* first = sums.rows.first;
  FOR_EACH(i) {
    u64 halves = 0;
    for (i64 row = first ? first[i] : i; row < (first ? first[i + 1] : i + 1); ++row)
      halves += sums.counts[row] / (WHOLE / 2);
    weights[i] = first && halves ? (halves * FIXED_BASES - 1) / sums.rows.length_of(i) + 1 : halves;
  }
}

// Shares each waiting read in proportion to `weights`, or evenly if its sequences have none.
KERNEL(share_ties, const Tie* ties, const u64* weights, Sums sums) {
  FOR_EACH(first) {
    const Tie* places = ties + first;
    u64 total = 0, before = 0;
    for (u32 i = 0; i < places->places; ++i) total += weights[places[i].sequence];
    for (u32 i = 0; i < places->places; ++i) {
      u64 weight = total ? weights[places[i].sequence] : 1;
      if (!weight) continue;
      u64 share = share_between(before, before + weight, total ? total : places->places);
      credit(sums, places[i], share);
      before += weight;
    }
  }
}

INLINE u32 covered_bases(const Sums& sums, i64 row) {
  u32 covered = 0;
  i64 begin = sums.rows.starts[row], end = sums.rows.starts[row + 1];
  for (i64 word = begin / 64; 64 * word < end; ++word)
    covered += popcount(sums.covered[word] & bits_within(word, begin, end));
  return covered;
}

// Rounds the count of row `first + i` to the stored unit, and says whether the row has an entry.
// A window with no count has one if its neighbour's reads reach into it.
KERNEL(round_counts, Sums sums, i64 first, u8* found) {
  FOR_EACH(i) {
    u64& count = sums.counts[first + i];
    count = (count + (1 << (STORED_SHIFT - 1))) >> STORED_SHIFT;
    found[i] = count > 0 || (sums.rows.first && covered_bases(sums, first + i));
  }
}

// The columns of SampleCounts.
struct Entries {
  u64* counts;
  u64* aligned_bases;
  u32* rows;
  u32* covered_bases;
  u64* edits;
};

// If row `first + i` has an entry, writes it at `places[i]`.
KERNEL(list_entries, Sums sums, i64 first, const i64* places, Entries entries) {
  FOR_EACH(i) {
    i64 row = first + i, at = places[i];
    if (places[i + 1] == at) continue;
    entries.counts[at] = sums.counts[row], entries.aligned_bases[at] = sums.bases[row];
    entries.rows[at] = row, entries.covered_bases[at] = covered_bases(sums, row);
    if (sums.edits) entries.edits[at] = sums.edits[row];
  }
}
