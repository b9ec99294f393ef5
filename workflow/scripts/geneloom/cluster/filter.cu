// Finds every pair that can match, without aligning any.
//
// A match leaves some number of the pattern's segments intact (rule.cuh), and their hits in the
// index lie within `edits` diagonals of each other. So hits are counted in bins of more than that
// many diagonals, and a bin becomes a candidate when it and the next hold enough. Bins share
// counters, which can only add candidates; where hits are many, they are counted one stretch of
// the texts at a time. A pattern that words cannot filter is paired with every text.
#include "query.cuh"
#include "repeats.cuh"

#if GPU
constexpr i32 COUNTERS = 1024, WARPS = 4;
INLINE u32 count_up(u32* counter) { return atomicAdd(counter, 1u) + 1; }
INLINE u32 peek(u32* counter) { return *(volatile u32*)counter; }
INLINE bool replace(u32* seen, u32 bin) {
  return peek(seen) != bin && atomicExch(seen, bin) != bin;
}
#else
constexpr i32 COUNTERS = 8192;
INLINE u32 count_up(u32* counter) { return ++*counter; }
INLINE u32 peek(u32* counter) { return *counter; }
INLINE bool replace(u32* seen, u32 bin) { return std::exchange(*seen, bin) != bin; }
#endif
constexpr i32 FEWEST_COUNTERS = 256, RECENT_BINS = COUNTERS / 4, NARROWEST_BIN_SHIFT = 5;
// On the CPU, about so many hits are counted in the time that it takes to rule a pair's flanks out.
constexpr i64 HITS_PER_ALIGNMENT = 128;

// The hits of one segment that are still to be counted. A hit's place plus `to_end` is its
// diagonal plus the pattern's length.
struct Cursor {
  u32 at, end, to_end;
};
EXPORT_SIZE(Cursor)

// A lane's share of the segments that have hits.
struct Segments {
  Cursor* cursors;
  i32 count;

  INLINE Cursor& operator[](i32 i) const { return cursors[i * LANES]; }

  INLINE void look_up(const Query& query) {
    const WordIndex& index = query.index;
    i32 length = query.view.length, listed = 0;
    i32 at = query.demand.margin(index.k) + query.lane * index.k;
    for (; at + index.k <= length; at += LANES * index.k) {
      u32 key = index.key(query.view.fetch(at));
      prefetch(index.table + key);
      (*this)[listed++] = {key, 0, (u32)(length - at)};
    }
    for (i32 i = count = 0; i < listed; ++i) {
      Cursor cursor = (*this)[i];
      cursor.end = index.table[cursor.at + 1], cursor.at = index.table[cursor.at];
      prefetch(index.places + cursor.at);
      (*this)[count] = cursor;
      count += cursor.at < cursor.end;
    }
  }

  INLINE i64 count_above(i64 hits) const {
    i32 above = 0;
    for (i32 i = 0; i < count; ++i) above += (*this)[i].end - (*this)[i].at > hits;
    return sum_of_lanes(above);
  }

  // Sets aside the commonest segments, at most `spare` and none with up to `usual` hits, and
  // returns how many. Each may be one of those that a match leaves intact.
  INLINE i32 drop_commonest(i32 spare, i64 usual) {
    i64 dropped;
    while ((dropped = count_above(usual)) > spare) usual *= 2;
    i32 kept = 0;
    for (i32 i = 0; dropped && i < count; ++i)
      if ((*this)[i].end - (*this)[i].at <= usual) (*this)[kept++] = (*this)[i];
    if (dropped) count = kept;
    return dropped;
  }

  // Puts the tandem words among those with over `usual` hits last, after `others` segments.
  INLINE Repeats find_repeats(const Query& query, i64 usual, i32& others) {
    i32 length = query.view.length, head = length, tail = length;
    i64 most_hits = 0;
    others = count;
    for (i32 i = count - 1; i >= 0; --i) {
      Cursor cursor = (*this)[i];
      if (cursor.end - cursor.at <= usual || !is_tandem_word(query.index, cursor.at, cursor.end))
        continue;
      (*this)[i] = (*this)[--others], (*this)[others] = cursor;
      head = lesser<i32>(head, length - cursor.to_end);
      tail = lesser<i32>(tail, cursor.to_end - query.index.k);
      most_hits = greater<i64>(most_hits, cursor.end - cursor.at);
    }
    auto least = [](i32 letters) { return (u16)-most_of_lanes(-lesser(letters, 0xffff)); };
    return {sum_of_lanes(count - others), most_of_lanes(most_hits), {least(head), least(tail)}};
  }

  INLINE i64 hits() const {
    i64 total = 0;
    for (i32 i = 0; i < count; ++i) total += (*this)[i].end - (*this)[i].at;
    return sum_of_lanes(total);
  }
};

// Counters for bins of 2^`shift` diagonals, and a lossy note of the bins that have been offered.
struct BinCounts {
  u32 *counters, *offered;
  u32 mask, shift, needed;

  // Counts the hits in bins `first` to `stop`, inclusive, and offers those before `stop`. The
  // last hit of a pair of bins to be counted sees them all.
  INLINE void count(const Query& query, const Segments& segments, u32 first, u32 stop) const {
    struct alignas(16) Four {
      u32 counters[4];
    };
    u32 recent = mask / (COUNTERS / RECENT_BINS);
    for (u32 at = query.lane; at <= mask / 4; at += LANES) ((Four*)counters)[at] = {};
    for (u32 at = query.lane; at <= recent / 4; at += LANES)
      ((Four*)offered)[at] = {{~0u, ~0u, ~0u, ~0u}};
    sync_lanes();
    auto offer = [&](u32 bin) {
      if (bin < first || bin >= stop || !replace(offered + (bin & recent), bin)) return;
      i64 low = ((i64)bin << shift) - query.view.length;
      query.offer_bin(low, low + (1 << shift) - 1);
    };
    for (i32 i = 0; i < segments.count; ++i) {
      Cursor cursor = segments[i];
      u32 resume = cursor.at, last = ~0u;
      for (; cursor.at < cursor.end; ++cursor.at) {
        const u32* place = query.index.places + cursor.at;
        u32 bin = (*place + cursor.to_end) >> shift;
        if (bin > stop) break;
        // A segment counts once in a bin, however often a repeat holds it.
        bool again = bin == last;
        if (again) {
          u32 last_place = ((bin + 1) << shift) - cursor.to_end - 1;
          cursor.at +=
              upper_bound(place + 1, lesser(cursor.end - cursor.at - 1, 1u << shift), last_place);
        }
        if (bin < stop) resume = cursor.at + 1;
        if (again) continue;
        last = bin;
        u32 here = count_up(counters + (bin & mask));
        u32 next = peek(counters + ((bin + 1) & mask));
        u32 before = peek(counters + ((bin - 1) & mask));
        if (here + greater(next, before) < needed) continue;
        for (u32 back = 0; back < 2; ++back)
          if (back ? before && here + before >= needed : here + next >= needed) offer(bin - back);
      }
      segments[i].at = resume;
    }
    sync_lanes();
  }
};

// If `deferred` is given, the pattern may instead be left for an index of words of FINE_K letters.
INLINE void filter_query(Query& query, Segments segments, BinCounts counts, u8* deferred) {
  const WordIndex& index = query.index;
  i32 length = query.view.length, edits = query.demand.edits, texts = query.texts_in_reach();
  i32 intact = index.k ? query.demand.intact_segments(query.pairing.rule, index.k) : 0;
  counts.shift = greater(32 - leading_zeros((u32)edits), NARROWEST_BIN_SHIFT);
  // Words are of no use where chance alone would fill most pairs of bins.
  if (intact < 1 || chance_segments(length, index.k, counts.shift, 1.5) >= intact)
    return query.offer_all(texts);

  segments.look_up(query);
  i64 places = index.starts[index.count], usual = 8 + (4 * places >> 2 * index.k);
  i64 hits = segments.hits();
  if (hits < intact) return;
  if (hits > usual * intact / 2) {
    i32 others;
    Repeats repeats = segments.find_repeats(query, usual, others);
    auto filters_without = [&](i32 k, i64 left) {
      return left > chance_segments(length, k, counts.shift, 3);
    };
    if (2 * repeats.segments < intact) {
      // So few are set aside below, with the other common words.
    } else if (filters_without(index.k, intact - repeats.segments)) {
      segments.count = others, intact -= repeats.segments;
    } else {
      i32 repeated = length - repeats.flanks.head - repeats.flanks.tail;
      i32 left = query.demand.intact_segments(query.pairing.rule, FINE_K) - repeated / FINE_K - 2;
      if (deferred && 2 * repeats.most_hits >= index.count && filters_without(FINE_K, left)) {
        *deferred = true;
        if (query.lane == 0) atomic_add(query.out.count + 1, 1);
        return;
      }
      // Many bins of each text will be offered, so they are made few, and quick to rule out.
      query.flanks = repeats.flanks, counts.shift += 2;
      if (hits > HITS_PER_ALIGNMENT * index.count) return query.offer_all(texts);
    }
    hits = segments.hits();
  }
  if (hits > usual * intact / 2) {
    intact -= segments.drop_commonest(intact - greater(lesser(intact / 2, edits + 1), lesser(intact, 2)), usual);
    intact -= segments.drop_commonest(intact - 1, 256 * usual);
    hits = segments.hits();
  }
  // Past these numbers of hits it costs less to align to every text, or to count its letters.
  if (hits > places * (1 + edits / 64) ||
      (hits > places / 16 && Bias::of(query.view, query.demand).is_above(70)))
    return query.offer_all(texts);

  // Enough counters, over enough stretches, that sharing them seldom makes a candidate.
  i64 trust = lesser(intact, 8), wanted = intact > 1 ? hits * 128 / (trust * trust) : 0;
  i64 bins = ((index.starts[texts] + length) >> counts.shift) + 1;
  i64 stretch = greater<i64>(COUNTERS - 2, bins / (wanted / COUNTERS + 1) + 1);
  counts.needed = intact, counts.mask = FEWEST_COUNTERS - 1;
  while (counts.mask < lesser(wanted, bins) && counts.mask < COUNTERS - 1)
    counts.mask = 2 * counts.mask + 1;
  i64 first = bins * query.part / query.pairing.parts;
  i64 stop = bins * (query.part + 1) / query.pairing.parts;
  for (i32 i = 0; first && i < segments.count; ++i) {
    Cursor& cursor = segments[i];
    i64 skipped = (first << counts.shift) - cursor.to_end - 1;
    if (skipped >= 0)
      cursor.at += upper_bound(index.places + cursor.at, cursor.end - cursor.at, (u32)skipped);
  }
  for (; first < stop; first += stretch)
    counts.count(query, segments, first, lesser(first + stretch, stop));
}

// An item is one lane of one part of one strand of a pattern in `chosen`. Each worker has room for
// `segments` Cursors. Patterns are marked in `deferred`, if given, and counted after `out.count`.
BOUNDED_KERNEL(128, 8, find, Pairing pairing, const i32* chosen, WordIndex index, Cursor* cursors,
               i64 segments, u8* deferred, Candidates out) {
#if GPU
  __shared__ __align__(16) u32 of_warps[WARPS][COUNTERS + RECENT_BINS];
  u32* counters = of_warps[threadIdx.x / LANES];
#else
  alignas(64) u32 counters[COUNTERS + RECENT_BINS];
#endif
  FOR_EACH(item) {
    Query query = Query::of(item, pairing, chosen, index, out);
    if (!query.start()) continue;
    Segments own{cursors + WORKER / LANES * LANES * segments + query.lane, 0};
    filter_query(query, own, {counters, counters + COUNTERS, 0, 0, 0},
                 deferred ? deferred + item / LANES / pairing.parts / pairing.rule.strands : nullptr);
  }
}
