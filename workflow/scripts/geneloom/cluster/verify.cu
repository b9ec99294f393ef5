// Aligns candidates, and links each match to its query.
#include "page.cuh"

// A wide band is tried only once narrower ones have failed.
INLINE i32 first_edits(i32 limit) { return limit <= 256 ? limit : 128; }

enum Targets : i32 { ALL_TARGETS, FRESH_TARGETS, OPEN_TARGETS };

struct Verification {
  Page patterns;
  Page texts;
  Rule rule;
  Candidates found;
  i32 targets;  // within a batch, only the FRESH ones, or those and the undecided

  // Whether to align a candidate now. One that has to wait for its target blocks its query.
  INLINE bool is_due(i64 candidate) const {
    if (targets == ALL_TARGETS) return true;
    Candidate pair = found.candidates[candidate];
    u8* query = texts.roles + greater(pair.pattern, pair.text);
    u8 target = texts.roles[lesser(pair.pattern, pair.text)];
    if (target != UNDECIDED && target != BLOCKED) return target == FRESH;
    if (targets == FRESH_TARGETS && *query == UNDECIDED) *query = BLOCKED;
    return targets == OPEN_TARGETS;
  }
};

// The search of one candidate for the longest start of the pattern that matches; then, unless that
// is all of it, for the longest end, which is its flipped start inside the flipped text. A row's
// least distance never falls and rises by at most 1 a row, so only some rows need a look.
struct Search {
  Band band;
  Crew crew;
  Goal goal;
  i32 stop;  // the next row to look at
  i32 number, side, kept, limit, matched;
  Diagonals offered;
  Reached end;  // of the `matched` letters

  INLINE void begin(const Verification& all, i32 candidate) {
    Candidate pair = all.found.candidates[number = candidate];
    goal.pattern = all.patterns.sequences.view(pair.pattern, pair.reverse);
    goal.text = all.texts.sequences.view(pair.text);
    goal.ends = {-goal.pattern.length, goal.text.length - pair.kept};
    offered = pair.diagonals, kept = pair.kept, limit = pair.edits, side = 0;
    attempt(first_edits(limit));
  }

  INLINE void attempt(i32 edits) {
    goal.edits = edits, goal.allowed = offered.within(-edits, goal.ends.high + edits);
    stop = kept, matched = -1;
    if (goal.allowed.empty()) band.row = 0, band.first = 1, band.last = 0;
    else band.start(goal, crew, false);
  }

  // Does all but move the band down to `stop`. False once the candidate is finished.
  INLINE bool needs_rows(const Verification& all) {
    while (band.row == stop || !band.alive()) {
      if (band.alive() && look(all.rule)) continue;
      i32 length = goal.pattern.length, edits = first_edits(limit);
      if (matched < length && goal.edits < limit) {
        edits = more_edits(goal.edits, band.row, length, limit);
      } else {
        // A whole match counts only from the start, so that its place never depends on the bins.
        if (matched >= 0 && !(side && matched == length) && crew.lane == 0) report(all);
        if (matched == length || kept == length || side++) return false;
        i32 corner = goal.text.length - length;
        goal.pattern = goal.pattern.flip(), goal.text = goal.text.flip();
        offered = {corner - offered.high, corner - offered.low};
      }
      attempt(edits);
    }
    return true;
  }

  // Notes whether this row matches, and finds the next that is in doubt; false if there is none.
  INLINE bool look(const Rule& rule) {
    Reached least = band.least(goal, crew);
    i32 length = goal.pattern.length, spare = lesser(rule.edits(stop), goal.edits) - least.edits;
    if (spare >= 0) matched = stop, end = least;
    if (stop == length || least.edits > goal.edits) return false;
    stop = spare < 0 ? rule.length_for(least.edits) : lesser(stop + greater(spare, 1), length);
    return true;
  }

  INLINE void report(const Verification& all) const {
    Candidate pair = all.found.candidates[number];
    i32 pattern_rank = all.patterns.first + pair.pattern, text_rank = all.texts.first + pair.text;
    i32 place = side ? goal.text.length - end.column : end.column - matched;
    i8 clipped = matched == goal.pattern.length ? 0 : side == pair.reverse ? 1 : -1;
    i32* head = all.found.heads + (text_rank < pattern_rank ? pair.pattern : pair.text);
    i32 link = 2 * number + side, next = -1;
    for (i32 seen; (seen = atomic_cas(head, next, link)) != next;) next = seen;
    Match match{lesser(text_rank, pattern_rank), end.edits, matched, place, pair.reverse, clipped};
    all.found.links[link] = {match, next};
  }
};

// Links each match of the candidates from `first` on to its query. An item is one of a
// candidate's `lanes` lanes: 1, or the threads of a block. A CPU worker has a ring for each
// lane of its vectors.
#if GPU
KERNEL(verify, Verification all, i64 first, i32 lanes, Scratch scratch) {
  Search search{scratch.band(WORKER / lanes, 0), {lanes, (i32)(threadIdx.x % lanes)}};
  FOR_EACH(item) {
    if (!all.is_due(first + item / lanes)) continue;
    search.begin(all, first + item / lanes);
    while (search.needs_rows(all)) search.band.step(search.goal, search.crew, search.stop);
  }
}
#else
// Moves each band down one strip, with a search in each lane of the vectors.
static void advance_together(Search* searches, i32 count) {
  VectorTiles tiles;
  i32 widest = 0;
  for (i32 lane = 0; lane < count; ++lane) {
    Search& search = searches[lane];
    Band& band = search.band;
    i32 rows = lesser(search.stop - band.row, WORD_BITS);
    band.widen(search.goal, search.crew, rows);
    tiles.set_strip(lane, search.goal.pattern.fetch(band.row), rows);
    tiles.set_left_edge(lane);
    band.row += rows, widest = greater(widest, band.last - band.first);
  }
  for (i32 step = 0; step <= widest; ++step) {
    auto each_lane = [&](auto work) {
      for (i32 lane = 0; lane < count; ++lane) {
        const Band& band = searches[lane].band;
        if (band.first + step <= band.last) work(lane, band[band.first + step], band.first + step);
      }
    };
    each_lane([&](i32 lane, Cell& cell, i32 word) {
      tiles.set_cell(lane, cell, searches[lane].goal.text.fetch(word * WORD_BITS));
    });
    tiles.cross();
    each_lane([&](i32 lane, Cell& cell, i32) { cell = tiles.cell(lane); });
  }
  for (i32 lane = 0; lane < count; ++lane) searches[lane].band.prune(searches[lane].goal, {1, 0});
}

KERNEL(verify, Verification all, i64 first, i32 lanes, Scratch scratch) {
  Search searches[VECTOR_LANES];
  for (i32 lane = 0; lane < VECTOR_LANES; ++lane)
    searches[lane] = {scratch.band(WORKER, lane), {1, 0}};
  i32 busy = 0;
  auto needs_company = [&](Search& search) {
    while (search.needs_rows(all)) {
      if (!search.band.is_wide()) return true;
      search.band.step(search.goal, search.crew, search.stop);
    }
    return false;
  };
  auto work_until = [&](i32 left) {
    while (busy > left) {
      advance_together(searches, busy);
      for (i32 lane = busy; lane--;)
        if (!needs_company(searches[lane])) std::swap(searches[lane], searches[--busy]);
    }
  };
  FOR_EACH(item) {
    if (!all.is_due(first + item)) continue;
    searches[busy].begin(all, first + item);
    busy += needs_company(searches[busy]);
    work_until(VECTOR_LANES - 1);
  }
  work_until(0);
}
#endif
