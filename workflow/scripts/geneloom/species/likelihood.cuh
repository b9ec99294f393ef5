// The likelihood of a gene's counts, given a profile over the samples.
#pragma once
#include "counts.cuh"
#include "team.cuh"

// These are as in models.py, which says what the models are.
constexpr i32 MODELS = 8, CORE_MODELS = 3;
constexpr i32 LEAST_MEAN = -64, MEANS = 160;    // the levels of a cell's expected count
constexpr i32 LEAST_TOTAL = -24, TOTALS = 160;  // the levels of a gene's expected total
constexpr i32 LEAST_SHARE = -127;               // the level of a sample's share of a profile
constexpr i32 READ_LEVELS = 132;  // the levels of a gene's reads, which are fewer than 2^32
// A likelihood is summed over each model at each of WINDOW neighbouring totals: a row of cells.
constexpr i32 WINDOW = 16;
static_assert(WINDOW * MODELS == ROW && MODELS == RUN);
constexpr i32 COARSE = 16;  // `log_odds` is in units of this many parts of a bit, to fit 16 bits
constexpr i32 LEVEL_PARTS = BIT / 4;
constexpr f64 LEVELS_PER_NAT = 4 / 0.6931471805599453;
constexpr i32 NO_CHANCE = -0x70000000;

struct Models {
  const i16*
      log_odds;  // by bin, mean and model: a count's chance over that of 0; for 0, its chance
  const i32* log_zero;   // by mean, from LEAST_TOTAL + LEAST_SHARE on, and model: the chance of 0
  const i32* log_prior;  // by model
  INLINE static i32 window(i32 bin, i32 mean) {
    return (bin * MEANS + greater(0, lesser(mean - LEAST_MEAN, MEANS - WINDOW))) * MODELS;
  }
};

struct Profiles {
  const i64* sums;        // by group and sample: the reads of the genes that form the profile
  const f64* prior;       // by sample: reads that are added to every profile
  const i32* log_size;    // by group: its genes, which are its prior
  const i32* centre;      // by group: the level of its typical gene's total
  const i32* log_spread;  // by distance from `centre`, from -TOTALS on: the prior of a gene's total
  const i32* log_alone;   // by the level of a gene's reads: the prior of no group
  f64* totals;            // by group, with the prior
  i16* shares;            // by group and sample, as levels
  i32* all_zero;          // by group, total and model: the model's prior, and no read in any sample
  // For the screen, in levels. The groups are `padded` to whole rows.
  i16* by_sample;  // by row of groups, sample and group: minus the shares
  f32* by_reads;   // by the level of a gene's reads, and group: the prior, or NO_CHANCE in padding
  f32* norms;      // by group: the sum of its shares; then that of their square roots
  i32 count;
  i32 padded;
  i32 samples;

  INLINE i32 log_prior(i32 group, i32 total) const {
    return log_size[group] +
           log_spread[TOTALS + greater(-TOTALS, lesser(total - centre[group], TOTALS - 1))];
  }
};

INLINE i32 share_level(f64 reads, i32 total_level) {
  return greater(level_of(reads) - total_level, LEAST_SHARE);
}

struct Evidence {
  i32 log_all;    // summed over models and totals
  i32 log_core;   // over the core models alone
  i32 log_other;  // over the others
};

// log(2^a + 2^b)
INLINE i32 log_sum(i32 a, i32 b) {
  i32 top = greater(a, b);
  return top +
         log_of(1 + (f64)weight_of((i32)lesser((i64)top - lesser(a, b), 32ll * BIT)) / CERTAIN);
}

// The evidence of all the team's `cells`, each of which is a log likelihood.
INLINE Evidence summed(const i32* cells) {
  i32 tops[MODELS], weights[MODELS] = {};
  for (i32 model = 0; model < MODELS; ++model) tops[model] = cells[model];
  for (i32 run = MODELS; run < PER_MEMBER; run += MODELS) {
    VECTOR for (i32 model = 0; model < MODELS; ++model) tops[model] =
        tops[model] < cells[run + model] ? cells[run + model] : tops[model];
  }
  i32 top_core = NO_CHANCE, top_other = NO_CHANCE, core = 0, other = 0;
  UNROLL
  for (i32 model = 0; model < MODELS; ++model) {
    i32& top = model < CORE_MODELS ? top_core : top_other;
    top = greater(top, tops[model]);
  }
  top_core = GeneTeam::most(top_core), top_other = GeneTeam::most(top_other);
  UNROLL
  for (i32 model = 0; model < MODELS; ++model)
    tops[model] = model < CORE_MODELS ? top_core : top_other;
  for (i32 run = 0; run < PER_MEMBER; run += MODELS) {
    VECTOR for (i32 model = 0; model < MODELS; ++model) weights[model] +=
        weight_of(tops[model] - cells[run + model]);
  }
  UNROLL
  for (i32 model = 0; model < MODELS; ++model)
    (model < CORE_MODELS ? core : other) += weights[model];
  i32 log_core = top_core + log_of((f64)GeneTeam::sum(core) / CERTAIN);
  i32 log_other = top_other + log_of((f64)GeneTeam::sum(other) / CERTAIN);
  return {log_sum(log_core, log_other), log_core, log_other};
}

// The evidence for `group`, at the expected totals from the level `total` on. A gene that is part
// of the profile is `left_out` of it, with its `reads`, so that it is no evidence for itself.
INLINE Evidence evidence(Row row, i64 reads, const Profiles& profiles, const Models& models,
                         i32 group, i32 total, bool left_out) {
  total = greater(LEAST_TOTAL, lesser(total, LEAST_TOTAL + TOTALS - WINDOW));
  RowPart<i32> all_zero(profiles.all_zero + ((i64)group * TOTALS + total - LEAST_TOTAL) * MODELS);
  i64 offset = (i64)group * profiles.samples;
  i32 whole = level_of(profiles.totals[group]), cells[PER_MEMBER];
  i32 lost = left_out ? whole - level_of(profiles.totals[group] - reads) : 0;
  for (i32 run = 0; run < PER_MEMBER; run += MODELS) {
    i32 prior = profiles.log_prior(group, total - lost + place_in_row(run) / MODELS);
    for (i32 at = run; at < run + MODELS; ++at) cells[at] = all_zero[at] + prior;
  }
  constexpr i32 MOST_TERMS = 20;  // that 16 bits can hold, since none is above 24 bits
  ShortSums sums;
  for (i32 base = 0, room = MOST_TERMS; base < row.size; base += GeneTeam::WIDTH) {
    u32 entry = row.entries[lesser(base + MEMBER, row.size - 1)];
    i32 sample = sample_of(entry), share = profiles.shares[offset + sample], rest = share;
    if (left_out)
      rest = share_level(profiles.sums[offset + sample] - count_of(entry) + profiles.prior[sample],
                         whole);
    i32 seen = Models::window(bin_of(count_of(entry)), total + rest);
    u32 changed = GeneTeam::votes(rest != share);
    for (i32 member = 0; member < lesser(GeneTeam::WIDTH, row.size - base); ++member) {
      if (--room < 0) sums.move_to(cells, COARSE), room = MOST_TERMS - 1;
      sums.add(models.log_odds + from_member(seen, member));
      if (!(changed >> member & 1)) continue;
      sums.add(models.log_odds + Models::window(0, total + from_member(rest, member)));
      sums.subtract(models.log_odds + Models::window(0, total + from_member(share, member)));
    }
  }
  sums.move_to(cells, COARSE);
  return summed(cells);
}

// Where a gene's window of totals starts. A gene that some strains lack would have more reads than
// it has, and the samples in which it is plainly there say how many.
INLINE i32 first_total(Row row, i64 reads, const Profiles& profiles, i32 group, bool left_out) {
  constexpr i32 PLAINLY = 4;
  i32 ratios = 0, plain = 0;
  for (i32 at = MEMBER; at < row.size; at += GeneTeam::WIDTH) {
    u32 entry = row.entries[at];
    if (count_of(entry) < PLAINLY) continue;
    ratios += level_of(count_of(entry)) -
              profiles.shares[(i64)group * profiles.samples + sample_of(entry)],
        ++plain;
  }
  ratios = GeneTeam::sum(ratios), plain = GeneTeam::sum(plain);
  i32 total = level_of(reads);
  if (left_out)
    total += level_of(profiles.totals[group]) - level_of(profiles.totals[group] - reads);
  // The total itself counts as two samples.
  return (ratios + 2 * total) / (plain + 2) - WINDOW / 2;
}
