// Aligns candidates, and turns the matches into roles and best matches.
#include "page.cuh"

constexpr i32 FIRST_EDITS = 512;  // a wider band is tried only when this one fails

// How much of a pattern's start matches: `rows` letters, or -1 if too few.
struct Kept {
  i32 rows;
  Reached end;
};

// The longest start of the pattern, of at least `kept` letters, that is within both the rule's
// edits and the goal's. A row's least distance never falls and rises by at most 1 a row, so most
// rows need no look.
INLINE Kept longest_start(const Goal& goal, Band& band, Crew crew, const Rule& rule, i32 kept) {
  Kept found{-1, {}};
  i32 length = goal.pattern.length;
  band.start(goal, crew, false);
  for (i64 row = kept; row <= length;) {
    band.advance(goal, crew, row);
    if (!band.alive()) break;
    Reached least = band.least(goal, crew);
    if (least.edits > goal.edits) break;
    i32 spare = lesser(rule.edits(row), goal.edits) - least.edits;
    if (spare >= 0) found = {(i32)row, least};
    if (row == length) break;
    row = spare < 0 ? rule.length_for(least.edits) : lesser<i64>(row + greater(spare, 1), length);
  }
  return found;
}

// As `longest_start`, on a candidate's diagonals, widening the band until it decides.
INLINE Kept match_start(Goal goal, Band band, Crew crew, const Rule& rule, i32 kept) {
  i32 limit = goal.edits, length = goal.pattern.length;
  Diagonals offered = goal.allowed;
  goal.ends = {-length, goal.text.length - kept};
  for (goal.edits = lesser(limit, FIRST_EDITS);; goal.edits = more_edits(goal.edits, band.row, length, limit)) {
    goal.allowed = offered.within(-goal.edits, goal.ends.high + goal.edits);
    Kept found{-1, {}};
    band.row = 0;
    if (!goal.allowed.empty()) found = longest_start(goal, band, crew, rule, kept);
    if (found.rows == length || goal.edits == limit) return found;
  }
}

// Links each match of candidates `first` onward to its query. An item is one of a candidate's
// `lanes` lanes: 1, or the threads of a block.
KERNEL(verify, Page patterns, Page texts, Rule rule, Candidates found, i64 first, i32 lanes,
       Scratch scratch) {
  FOR_EACH(item) {
    i64 number = first + item / lanes;
    Candidate pair = found.candidates[number];
    Crew crew{lanes, (i32)(item % lanes)};
    Goal goal{patterns.sequences.view(pair.pattern, pair.reverse), texts.sequences.view(pair.text),
              pair.diagonals, {}, pair.edits};
    i32 length = goal.pattern.length, corner = goal.text.length - length;
    i32 pattern_rank = patterns.first + pair.pattern, text_rank = texts.first + pair.text;
    // The pattern's end inside the text is its flipped start inside the flipped text.
    for (i32 side = 0; side < 2; ++side) {
      Kept kept = match_start(goal, scratch.band(WORKER / lanes, 0), crew, rule, pair.kept);
      if (kept.rows >= 0 && crew.lane == 0) {
        i32 place = side ? goal.text.length - kept.end.column : kept.end.column - kept.rows;
        i8 clipped = kept.rows == length ? 0 : side == pair.reverse ? 1 : -1;
        i32 link = 2 * number + side;
        i32* head = found.heads + (text_rank < pattern_rank ? pair.pattern : pair.text);
        i32 next = -1;
        for (i32 seen; (seen = atomic_cas(head, next, link)) != next;) next = seen;
        Match match{lesser(text_rank, pattern_rank), kept.end.edits, kept.rows, place, pair.reverse, clipped};
        found.links[link] = {match, next};
      }
      if (kept.rows == length || pair.kept == length) break;
      goal.pattern = goal.pattern.flip(), goal.text = goal.text.flip();
      goal.allowed = {corner - goal.allowed.high, corner - goal.allowed.low};
    }
  }
}

// Decides each of `batch` whose matches allow it, and counts the others in `waiting`.
KERNEL(decide, Page page, const i32* batch, Candidates found, i64* waiting) {
  FOR_EACH(i) {
    volatile u8* roles = page.roles;
    if (roles[batch[i]] != UNDECIDED) continue;
    u8 role = REPRESENTATIVE;
    for (i32 at = found.heads[batch[i]]; at >= 0 && role != MEMBER; at = found.links[at].next) {
      u8 targets = roles[found.links[at].match.target - page.first];
      if (targets != MEMBER) role = targets == REPRESENTATIVE ? MEMBER : UNDECIDED;
    }
    roles[batch[i]] = role;
    if (role == UNDECIDED) atomic_add(waiting, 1);
  }
}

// Whether other diagonals of the same pair keep more of the same end; only the most counts.
INLINE bool is_outgrown(const Match& match, const Link* links, i32 head) {
  for (i32 at = head; match.clipped && at >= 0; at = links[at].next) {
    Match other = links[at].match;
    if (other.target == match.target && other.reverse == match.reverse &&
        other.clipped == match.clipped && other.aligned > match.aligned)
      return true;
  }
  return false;
}

// Moves each query's best match with a representative of `targets` into its page, and empties
// its list. The queries are those `chosen`, or all the page's.
KERNEL(keep_best, Page queries, const i32* chosen, Page targets, Candidates found) {
  FOR_EACH(i) {
    i32 query = chosen ? chosen[i] : i, head = found.heads[query];
    if (head < 0) continue;
    Match best = queries.best[query];
    for (i32 at = head; at >= 0; at = found.links[at].next) {
      Match match = found.links[at].match;
      if (match.beats(best) && targets.roles[match.target - targets.first] == REPRESENTATIVE &&
          !is_outgrown(match, found.links, head))
        best = match;
    }
    queries.best[query] = best, found.heads[query] = -1;
    if (best.target >= 0) queries.roles[query] = MEMBER;
  }
}

KERNEL(clear, i32* heads) { FOR_EACH(i) heads[i] = -1; }
