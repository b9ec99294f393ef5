// A quick screen of all profiles, for the few whose likelihood is worth working out.
#pragma once
#include "genes.cuh"
#include "likelihood.cuh"

constexpr i32 BEAM = 8;  // the profiles that pass

struct Candidate {
  i32 score = NO_CHANCE;
  i32 group = NONE;
};

// The best candidates so far, best first. Of two with one score, the first to come is the better.
struct Beam {
#if GPU
  static_assert(GeneTeam::WIDTH >= BEAM);
  Candidate own;  // that whose rank is this member's number
  INLINE Candidate operator[](i32 rank) const {
    return {from_member(own.score, rank), from_member(own.group, rank)};
  }
  INLINE i32 worst_score() const { return from_member(own.score, BEAM - 1); }
  INLINE void insert(Candidate next) {
    Candidate above = (*this)[greater(MEMBER - 1, 0)];
    if (next.score > own.score) own = MEMBER && next.score > above.score ? above : next;
  }
#else
  Candidate ranked[BEAM];
  INLINE Candidate operator[](i32 rank) const { return ranked[rank]; }
  INLINE i32 worst_score() const { return ranked[BEAM - 1].score; }
  INLINE void insert(Candidate next) {
    i32 rank = BEAM - 1;
    for (; rank && next.score > ranked[rank - 1].score; --rank) ranked[rank] = ranked[rank - 1];
    ranked[rank] = next;
  }
#endif
};

// The highest of the team's `scores`.
INLINE i32 highest(const i32* scores) {
  i32 best = NO_CHANCE;
  VECTOR for (i32 at = 0; at < PER_MEMBER; ++at) best = greater(best, scores[at]);
  return GeneTeam::most(best);
}

// Strikes out the first of the team's `scores` that equals `score`, and returns its place.
INLINE i32 strike_out(i32* scores, i32 score) {
  i32 first = ROW;
  VECTOR for (i32 at = 0; at < PER_MEMBER; ++at) first =
      lesser(first, scores[at] == score ? place_in_row(at) : ROW);
  first = -GeneTeam::most(-first);
  VECTOR for (i32 at = 0; at < PER_MEMBER; ++at) scores[at] =
      place_in_row(at) == first ? NO_CHANCE : scores[at];
  return first;
}

// The best BEAM groups by a multinomial likelihood, best first and then NONE.
// Ties go to the first. A deep gene is matched by its square roots, so that no one sample decides.
// A group is left out if it is behind the best by `margin` levels and `slack` for each read.
INLINE void screen(Row row, i64 reads, const Profiles& profiles, f32 margin, f32 slack,
                   i32* found) {
  constexpr i32 MOST_WEIGHT = 256;  // times a share, it fits 16 bits
  bool deep = reads > 4 * (i64)row.size;
  auto weight_of_entry = [&](u32 entry) {
    i32 count = count_of(entry);
    return deep ? ((i32)sqrt(4.0f * count) + 1) / 2 : lesser(count, MOST_WEIGHT);
  };
  i32 weights = 0;
  for (i32 at = MEMBER; at < row.size; at += GeneTeam::WIDTH)
    weights += weight_of_entry(row.entries[at]);
  weights = GeneTeam::sum(weights);
  const f32* priors = profiles.by_reads + (i64)level_of(reads) * profiles.padded;
  const f32* norms = profiles.norms + deep * profiles.padded;
  i32 behind = (i32)(margin + slack * weights), top = NO_CHANCE;
  Beam beam;
  for (i32 first = 0; first < profiles.count; first += ROW) {
    i32 scores[PER_MEMBER] = {}, room = MOST_WEIGHT;
    ShortSums sums;
    const i16* shares = profiles.by_sample + (i64)first * profiles.samples;
    for (i32 at = 0; at < row.size; ++at) {
      u32 entry = row.entries[at];
      i32 weight = weight_of_entry(entry);
      if (weight > room) sums.move_to(scores, -1), room = MOST_WEIGHT;
      room -= weight;
      sums.add_times(shares + sample_of(entry) * ROW, weight);
    }
    sums.move_to(scores, -1);
    RowPart<f32> norm(norms + first), prior(priors + first);
    VECTOR for (i32 at = 0; at < PER_MEMBER; ++at) scores[at] =
        (i32)((f32)scores[at] * (deep ? 0.5f : 1.0f) - (f32)weights * norm[at] + prior[at]);
    for (i32 best = highest(scores); best > beam.worst_score() && best >= top - behind;
         best = highest(scores)) {
      beam.insert({best, first + strike_out(scores, best)});
      top = greater(top, best);
    }
  }
  for (i32 rank = 0; rank < BEAM; ++rank) {
    Candidate candidate = beam[rank];
    found[rank] = candidate.score >= top - behind ? candidate.group : NONE;
  }
}
