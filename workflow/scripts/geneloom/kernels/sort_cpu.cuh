// The CPU's sort: all threads split the pairs by their highest digit, then each takes buckets
// that fit in its cache.
#pragma once

constexpr i32 WIDEST_DIGIT = 11;

struct Digit {
  i32 shift;
  i32 width;

  INLINE u32 of(Key key) const { return key >> shift & ((1u << width) - 1); }
};

// Equal runs of the pairs; run i is an item.
struct Runs {
  i64 pairs;
  i64 count;

  INLINE i64 start(i64 run) const { return pairs * run / count; }
};

static u64 bits_that_differ(const Key* keys, i64 count, Key from) {
  Key bits = 0;
  for (i64 i = 0; i < count; ++i) bits |= keys[i] ^ from;
  return bits;
}

static void tally(const Key* keys, i64 count, Digit digit, i64* counts) {
  for (i32 d = 0; d < 1 << digit.width; ++d) counts[d] = 0;
  for (i64 i = 0; i < count; ++i) ++counts[digit.of(keys[i])];
}

// `places` holds where each digit starts, and afterwards where it ends.
template <bool UNCACHED>
static void distribute(Pairs from, Pairs to, i64 count, Digit digit, i64* __restrict__ places) {
  for (i64 i = 0; i < count; ++i) {
    i64 place = places[digit.of(from.keys[i])]++;
    to.put(place, from, i);
    if (UNCACHED) prefetch(to.keys + place + 64 / sizeof(Key));
    if (UNCACHED && to.values) prefetch(to.values + place + 64 / sizeof(Value));
  }
}

static void counting_pass(Pairs from, Pairs to, i64 count, Digit digit, i64* ends) {
  tally(from.keys, count, digit, ends);
  for (i64 d = 0, sum = 0; d < 1 << digit.width; ++d) sum += ends[d], ends[d] = sum - ends[d];
  count > 1 << 17 ? distribute<true>(from, to, count, digit, ends)
                  : distribute<false>(from, to, count, digit, ends);
}

// `to` may be `from`.
static void insertion_sort(Pairs from, Pairs to, i64 count) {
  for (i64 i = 0; i < count; ++i) {
    Key key = from.keys[i];
    Value value = from.values ? from.values[i] : 0;
    i64 at = i;
    for (; at && key < to.keys[at - 1]; --at) to.put(at, to, at - 1);
    to.put(at, {&key, &value}, 0);
  }
}

// Sorts `pairs` into `goal`, which is either `pairs` or `spare`.
static void sort_into(Pairs goal, Pairs pairs, Pairs spare, i64 count) {
  constexpr i64 FEW = 24, CACHED = 1 << 17;
  u64 differing = count > FEW ? bits_that_differ(pairs.keys, count, pairs.keys[0]) : 0;
  if (!differing) return insertion_sort(pairs, goal, count);
  i32 low = trailing_zeros(differing), high = 64 - leading_zeros(differing);
  i32 width = lesser(lesser(WIDEST_DIGIT, high - low), 64 - leading_zeros((u64)count));
  i32 passes = (high - low + width - 1) / width;
  i64 ends[1 << WIDEST_DIGIT];
  if (passes == 1 || (passes <= 3 && count <= CACHED)) {
    width = (high - low + passes - 1) / passes;
    for (; low < high; low += width, std::swap(pairs, spare)) counting_pass(pairs, spare, count, {low, width}, ends);
    if (pairs.keys != goal.keys)
      for (i64 i = 0; i < count; ++i) goal.put(i, pairs, i);
    return;
  }
  counting_pass(pairs, spare, count, {high - width, width}, ends);
  // Neighbouring buckets of a few keys are finished together.
  i64 done = 0;
  for (i64 d = 0, start = 0; d < 1 << width; start = ends[d++]) {
    if (ends[d] - start <= FEW) continue;
    insertion_sort(spare + done, goal + done, start - done);
    sort_into(goal + start, spare + start, pairs + start, ends[d] - start);
    done = ends[d];
  }
  insertion_sort(spare + done, goal + done, count - done);
}

KERNEL(find_differing_bits, const Key* keys, Runs runs, u64* bits) {
  FOR_EACH(run) {
    i64 start = runs.start(run);
    atomic_or(bits, bits_that_differ(keys + start, runs.start(run + 1) - start, keys[0]));
  }
}

// `counts` and `places` have a row of digits for each run.
KERNEL(tally_runs, const Key* keys, Runs runs, Digit digit, i64* counts) {
  FOR_EACH(run) {
    i64 start = runs.start(run);
    tally(keys + start, runs.start(run + 1) - start, digit, counts + (run << digit.width));
  }
}

KERNEL(distribute_runs, Pairs from, Pairs to, Runs runs, Digit digit, i64* places) {
  FOR_EACH(run) {
    i64 start = runs.start(run);
    distribute<true>(from + start, to, runs.start(run + 1) - start, digit, places + (run << digit.width));
  }
}

// Sorts each bucket of `pairs` into the same places of `goal`, which is `pairs` or `spare`.
KERNEL(sort_buckets, Pairs goal, Pairs pairs, Pairs spare, const i64* starts, const i64* sizes) {
  FOR_EACH(i) sort_into(goal + starts[i], pairs + starts[i], spare + starts[i], sizes[i]);
}
