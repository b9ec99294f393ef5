// How well a gene's counts fit a profile over the samples: a quick screen, and the likelihood.
#pragma once
#include "../kernels/warp.cuh"
#include "counts.cuh"

// These are as in models.py, which says what the models are.
constexpr i32 MODELS = 8, CORE_MODELS = 3;
constexpr i32 LEAST_MEAN = -64, MEANS = 160;    // the levels of a cell's expected count
constexpr i32 LEAST_TOTAL = -24, TOTALS = 160;  // the levels of a gene's expected total
constexpr i32 LEAST_SHARE = -127;               // the level of a sample's share of a profile
constexpr i32 READ_LEVELS = 132;  // the levels of a gene's reads, which are fewer than 2^32
// A likelihood is summed over each model at each of WINDOW neighbouring totals: CELLS in all.
constexpr i32 WINDOW = 16, CELLS = WINDOW * MODELS, CELLS_PER_LANE = CELLS / LANES;
constexpr i32 COARSE = 16;  // `log_odds` is in units of this many parts of a bit, to fit 16 bits
constexpr i32 BEAM = 8;     // profiles that pass the screen
constexpr i32 TILE = 128, TILE_PER_LANE = TILE / LANES;  // profiles screened at once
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
  // For the screen: in levels, with a row of `padded` groups for each...
  i16* by_sample;  // sample: the shares
  f32* by_reads;   // level of a gene's reads: the prior
  f32* norms;      // of two sums: that of the shares, and of their square roots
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

// Before a loop that the CPU should run as one vector operation, and not unroll first.
#if GPU
#define VECTOR UNROLL
#else
#define VECTOR _Pragma("GCC unroll 1")
#endif

// A lane's part of 128 sums of 16 bits, which the CPU keeps in its vector registers.
struct ShortSums {
#if GPU
  i32 sums[4] = {};
  INLINE void add(const i16* terms, i32 times) {
    i64 four = ((const i64*)terms)[LANE];
    UNROLL
    for (i32 at = 0; at < 4; ++at) sums[at] += times * (i16)(four >> 16 * at);
  }
  INLINE void move_to(i32* wide, i32 times) {
    UNROLL
    for (i32 at = 0; at < 4; ++at) wide[at] += times * sums[at], sums[at] = 0;
  }
#else
  typedef i16 Vector __attribute__((vector_size(32), aligned(2)));
  Vector sums[8] = {};
  INLINE void add(const i16* terms, i16 times) {
    UNROLL
    for (i32 at = 0; at < 8; ++at) sums[at] += ((const Vector*)terms)[at] * times;
  }
  INLINE void move_to(i32* wide, i32 times) {
    i16 flat[128];
    UNROLL
    for (i32 at = 0; at < 8; ++at) ((Vector*)flat)[at] = sums[at], sums[at] = Vector{};
    for (i32 at = 0; at < 128; ++at) wide[at] += times * flat[at];
  }
#endif
};

// The best BEAM groups by a multinomial likelihood, best first and then -1.
// Ties go to the first. A deep gene is matched by its square roots, so that no one sample decides.
// A group is left out if it is behind the best by `margin` levels and `slack` for each read.
INLINE void screen(Row row, i64 reads, const Profiles& profiles, f32 margin, f32 slack,
                   i32* found) {
  bool deep = reads > 4 * (i64)row.size;
  auto weight = [&](u32 entry) {
    return deep ? ((i32)sqrt(4.0 * count_of(entry)) + 1) / 2 : lesser(count_of(entry), 256);
  };
  i64 weights = 0, best[BEAM];
  for (i32 at = LANE; at < row.size; at += LANES) weights += weight(row.entries[at]);
  weights = sum_of_lanes(weights);
  constexpr i64 NO_KEY = -(1ll << 62), GROUPS = 1 << 20;
  UNROLL
  for (i32 rank = 0; rank < BEAM; ++rank) best[rank] = NO_KEY;
  const f32* priors = profiles.by_reads + (i64)level_of(reads) * profiles.padded;
  const f32* norms = profiles.norms + deep * profiles.padded;
  i32 behind = (i32)(margin + slack * weights), top = NO_CHANCE;
  for (i32 tile = 0; tile < profiles.count; tile += TILE) {
    i32 first = tile + LANE * TILE_PER_LANE, scores[TILE_PER_LANE] = {}, room = 256;
    ShortSums sums;
    for (i32 base = 0; base < row.size; base += LANES) {
      u32 entry = row.entries[lesser(base + LANE, row.size - 1)];
      u32 weighed = (entry & ~MOST_READS) | weight(entry);
      for (i32 lane = 0; lane < lesser(LANES, row.size - base); ++lane) {
        u32 one = from_lane(weighed, lane);
        room -= count_of(one);
        if (!GPU && room < 0) sums.move_to(scores, 1), room = 256 - count_of(one);
        sums.add(profiles.by_sample + (i64)sample_of(one) * profiles.padded + tile, count_of(one));
      }
    }
    sums.move_to(scores, 1);
    for (i32 at = 0; at < TILE_PER_LANE; ++at) {
      i32 score = (i32)((f32)scores[at] * (deep ? 0.5f : 1.0f) - (f32)weights * norms[first + at] +
                        priors[first + at]);
      i32 padding =
          (profiles.count - 1 - first - at) >> 31;  // a mask, so that the loop has no branch
      scores[at] = (score & ~padding) | (NO_CHANCE & padding), top = greater(top, scores[at]);
    }
    i32 enough = greater(top - behind, NO_CHANCE + 1);
    for (i32 at = 0; at < TILE_PER_LANE; ++at) {
      if (scores[at] < enough) continue;
      i64 key = scores[at] * GROUPS + (GROUPS - 1 - first - at);
      if (key < best[BEAM - 1]) continue;
      UNROLL
      for (i32 rank = 0; rank < BEAM; ++rank) {
        i64 kept = greater(best[rank], key);
        key = lesser(best[rank], key), best[rank] = kept;
      }
    }
  }
  i64 least = (most_of_lanes(top) - behind) * GROUPS;
  for (i32 rank = 0; rank < BEAM; ++rank) {
    i64 key = most_of_lanes(best[0]);
    found[rank] = key >= least ? GROUPS - 1 - (key & (GROUPS - 1)) : -1;
    if (key == best[0]) {
      UNROLL
      for (i32 at = 0; at < BEAM; ++at) best[at] = at + 1 < BEAM ? best[at + 1] : NO_KEY;
    }
  }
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

// The evidence for `group`, at the expected totals from the level `total` on. A gene that is part
// of the profile is `left_out` of it, with its `reads`, so that it is no evidence for itself.
INLINE Evidence evidence(Row row, i64 reads, const Profiles& profiles, const Models& models,
                         i32 group, i32 total, bool left_out) {
  total = greater(LEAST_TOTAL, lesser(total, LEAST_TOTAL + TOTALS - WINDOW));
  const i32* all_zero = profiles.all_zero + ((i64)group * TOTALS + total - LEAST_TOTAL) * MODELS;
  i64 offset = (i64)group * profiles.samples;
  i32 whole = level_of(profiles.totals[group]), cells[CELLS_PER_LANE];
  i32 lost = left_out ? whole - level_of(profiles.totals[group] - reads) : 0;
  i32 first = LANE * CELLS_PER_LANE;
  constexpr i32 RUN = GPU ? CELLS_PER_LANE : MODELS, MOST_TERMS = 20;  // no term is above 24 bits
  for (i32 run = 0; run < CELLS_PER_LANE; run += RUN) {
    i32 prior = profiles.log_prior(group, total - lost + (first + run) / MODELS);
    for (i32 at = run; at < run + RUN; ++at) cells[at] = all_zero[first + at] + prior;
  }
  ShortSums sums;
  for (i32 base = 0, room = MOST_TERMS; base < row.size; base += LANES) {
    u32 entry = row.entries[lesser(base + LANE, row.size - 1)];
    i32 sample = sample_of(entry), share = profiles.shares[offset + sample], rest = share;
    if (left_out)
      rest = share_level(profiles.sums[offset + sample] - count_of(entry) + profiles.prior[sample],
                         whole);
    i32 seen = Models::window(bin_of(count_of(entry)), total + rest);
    u32 changed = lanes_where(rest != share);
    for (i32 lane = 0; lane < lesser(LANES, row.size - base); ++lane) {
      if (!GPU && --room < 0) sums.move_to(cells, COARSE), room = MOST_TERMS - 1;
      sums.add(models.log_odds + from_lane(seen, lane), 1);
      if (!(changed >> lane & 1)) continue;
      sums.add(models.log_odds + Models::window(0, total + from_lane(rest, lane)), 1);
      sums.add(models.log_odds + Models::window(0, total + from_lane(share, lane)), -1);
    }
  }
  sums.move_to(cells, COARSE);
  auto is_core = [&](i32 at) { return ((first + at) & (MODELS - 1)) < CORE_MODELS; };
  i32 tops[RUN], weights[RUN] = {}, top_core = NO_CHANCE, top_other = NO_CHANCE, core = 0,
                 other = 0;
  for (i32 at = 0; at < RUN; ++at) tops[at] = cells[at];
  for (i32 run = RUN; run < CELLS_PER_LANE; run += RUN) {
    VECTOR for (i32 at = 0; at < RUN; ++at) tops[at] =
        tops[at] < cells[run + at] ? cells[run + at] : tops[at];
  }
  UNROLL
  for (i32 at = 0; at < RUN; ++at) {
    i32& top = is_core(at) ? top_core : top_other;
    top = greater(top, tops[at]);
  }
  top_core = most_of_lanes(top_core), top_other = most_of_lanes(top_other);
  UNROLL
  for (i32 at = 0; at < RUN; ++at) tops[at] = is_core(at) ? top_core : top_other;
  for (i32 run = 0; run < CELLS_PER_LANE; run += RUN) {
    VECTOR for (i32 at = 0; at < RUN; ++at) weights[at] += weight_of(tops[at] - cells[run + at]);
  }
  UNROLL
  for (i32 at = 0; at < RUN; ++at) (is_core(at) ? core : other) += weights[at];
  i32 log_core = top_core + log_of((f64)sum_of_lanes(core) / CERTAIN);
  i32 log_other = top_other + log_of((f64)sum_of_lanes(other) / CERTAIN);
  return {log_sum(log_core, log_other), log_core, log_other};
}

// Where a gene's window of totals starts. A gene that some strains lack would have more reads than
// it has, and the samples in which it is plainly there say how many.
INLINE i32 first_total(Row row, i64 reads, const Profiles& profiles, i32 group, bool left_out) {
  constexpr i32 PLAINLY = 4;
  i64 ratios = 0, plain = 0;
  for (i32 at = LANE; at < row.size; at += LANES) {
    u32 entry = row.entries[at];
    if (count_of(entry) < PLAINLY) continue;
    ratios += level_of(count_of(entry)) -
              profiles.shares[(i64)group * profiles.samples + sample_of(entry)],
        ++plain;
  }
  ratios = sum_of_lanes(ratios), plain = sum_of_lanes(plain);
  i32 total = level_of(reads);
  if (left_out)
    total += level_of(profiles.totals[group]) - level_of(profiles.totals[group] - reads);
  // The total itself counts as two samples.
  return (i32)((ratios + 2 * total) / (plain + 2)) - WINDOW / 2;
}
