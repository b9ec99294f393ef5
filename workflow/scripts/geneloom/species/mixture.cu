// One step of a Gibbs sampler: profiles from the genes' groups, and groups from the profiles.
#include "screen.cuh"

// By group, but for `alone`: the genes of no group, by the level of their reads. Those are millions
// at a few levels, so they are spread over ALONE_ROWS rows, lest the atomics wait for each other.
constexpr i32 ALONE_ROWS = 64;
struct Tally {
  i64* sums;
  i64* members;
  i64* core_sizes;
  i64* levels;  // of the core genes' reads, added up
  i64* alone;
};

KERNEL(tally, CountBlock block, Genes genes, i32 samples, Tally tally) {
  FOR_EACH(item) {
    i64 i = GeneTeam(item).task, gene = block.first + i;
    i32 group = genes.group[gene];
    Row row = block.row(i);
    if (!row.size) continue;
    i32 level = level_of(genes.reads[gene]);
    i64* alone = tally.alone + WORKER / GeneTeam::WIDTH % ALONE_ROWS * READ_LEVELS;
    if (!MEMBER) atomic_add(group == NONE ? alone + level : tally.members + group, 1);
    if (group == NONE || !genes.is_core[gene]) continue;
    if (!MEMBER) atomic_add(tally.core_sizes + group, 1), atomic_add(tally.levels + group, level);
    for (i32 at = MEMBER; at < row.size; at += GeneTeam::WIDTH)
      atomic_add(tally.sums + (i64)group * samples + sample_of(row.entries[at]),
                 count_of(row.entries[at]));
  }
}

// Fills in what follows from the profiles' sums, sizes and centres. `powers[n]` is 2^(32 - n / 8).
// An item is a lane of one of the `padded` groups.
KERNEL(describe, Profiles profiles, f64 prior_total, const i64* powers) {
  FOR_EACH_WARP(group) {
    bool is_padding = group >= profiles.count;
    for (i32 level = LANE; level < READ_LEVELS; level += LANES)
      profiles.by_reads[(i64)level * profiles.padded + group] =
          is_padding ? NO_CHANCE : (f32)profiles.log_prior(group, level) / LEVEL_PARTS;
    if (is_padding) continue;
    const i64* sums = profiles.sums + group * profiles.samples;
    i64 reads = 0, plain = 0, roots = 0;
    for (i32 sample = LANE; sample < profiles.samples; sample += LANES) reads += sums[sample];
    f64 total = sum_of_lanes(reads) + prior_total;
    for (i32 sample = LANE; sample < profiles.samples; sample += LANES) {
      i32 share = share_level(sums[sample] + profiles.prior[sample], level_of(total));
      profiles.shares[group * profiles.samples + sample] = share;
      profiles.by_sample[(group / ROW * profiles.samples + sample) * ROW + group % ROW] = -share;
      plain += powers[-2 * share], roots += powers[-share];
    }
    plain = sum_of_lanes(plain), roots = sum_of_lanes(roots);
    if (LANE) continue;
    profiles.totals[group] = total;
    profiles.norms[group] = (f32)(logarithm(plain * 0x1p-32) * LEVELS_PER_NAT);
    profiles.norms[profiles.padded + group] = (f32)(logarithm(roots * 0x1p-32) * LEVELS_PER_NAT);
  }
}

// Fills in `all_zero`. Samples of one share are taken together.
KERNEL(all_zero, Profiles profiles, Models models) {
  FOR_EACH_WARP(group) {
    constexpr i32 PER_LANE = TOTALS * MODELS / LANES;
    i32 alike[1 - LEAST_SHARE] = {}, sums[PER_LANE] = {};
    for (i32 sample = 0; sample < profiles.samples; ++sample)
      ++alike[profiles.shares[group * profiles.samples + sample] - LEAST_SHARE];
    for (i32 share = 0; share <= -LEAST_SHARE; ++share) {
      const i32* zero = models.log_zero + share * MODELS + LANE;
      if (!alike[share]) continue;
      for (i32 at = 0; at < PER_LANE; ++at) sums[at] += alike[share] * zero[at * LANES];
    }
    for (i32 at = 0; at < PER_LANE; ++at)
      profiles.all_zero[group * TOTALS * MODELS + at * LANES + LANE] =
          sums[at] + models.log_prior[(at * LANES + LANE) % MODELS];
  }
}

// For every `step`th gene: its evidence under `models`, around the one profile of the samples'
// sizes. That goes to `out[gene / step]`, or is `added` to it.
KERNEL(alone, CountBlock block, Genes genes, Profiles sizes, Models models, i64 step, bool added,
       i32* out) {
  FOR_EACH(item) {
    i64 place = (block.first + step - 1) / step + GeneTeam(item).task;
    i64 gene = place * step, reads = genes.reads[gene];
    if (!reads) continue;
    i32 sum = added ? out[place] : NO_CHANCE;
    // A gene that varies widely can have far fewer reads than it should expect.
    for (i32 window = 0; window < 2; ++window) {
      i32 total = level_of(reads) + window * WINDOW - 3 * WINDOW / 4;
      sum = log_sum(
          sum,
          evidence(block.row(gene - block.first), reads, sizes, models, 0, total, false).log_all);
    }
    sync_team();
    if (MEMBER == 0) out[place] = sum;
  }
}

// The groups that a gene might be in, after NONE, and the posterior of each but for a constant.
struct Choices {
  i32 groups[BEAM + 3] = {NONE};
  i32 logs[BEAM + 3];
  i32 core_odds[BEAM + 3];
  i32 count = 1;

  INLINE void add_screened(Row row, i64 reads, const Profiles& profiles, f32 margin, f32 slack) {
    screen(row, reads, profiles, margin, slack, groups + 1);
    while (count <= BEAM && groups[count] != NONE) ++count;
  }
  // Returns its place.
  INLINE i32 add(i32 group) {
    i32 at = 0;
    while (at < count && groups[at] != group) ++at;
    if (at == count) groups[count++] = group;
    return at;
  }
  INLINE void weigh(Row row, i64 gene, const Genes& genes, const Profiles& profiles,
                    const Models& models) {
    i64 reads = genes.reads[gene];
    i32 formed = genes.is_core[gene] ? genes.group[gene] : NONE;
    logs[0] = genes.log_alone[gene] + profiles.log_alone[level_of(reads)], core_odds[0] = NO_CHANCE;
    for (i32 at = 1; at < count; ++at) {
      i32 total = first_total(row, reads, profiles, groups[at], groups[at] == formed);
      Evidence found =
          evidence(row, reads, profiles, models, groups[at], total, groups[at] == formed);
      logs[at] = found.log_all, core_odds[at] = found.log_core - found.log_other;
    }
    sync_team();
  }
};

struct Sweep {
  const i32* sibling;        // if not null: by group, the only other group that its genes may go to
  const i32* contig_group;   // if not null: by gene, the group that its contig suggests, or NONE
  const f32* contig_weight;  // with `contig_group`: the chance that the gene simply follows it
  i32 log_genes;             // what the groups' priors add up to
  f32 margin;                // of the screen
  f32 slack;
  u64 seed;
};

// Draws the groups of the `listed` rows of the block again, or of all if that is null.
BOUNDED_KERNEL(256, 4, draw, CountBlock block, Genes genes, Profiles profiles, Models models,
               Sweep sweep, const i64* listed) {
  FOR_EACH(item) {
    i64 i = listed ? listed[GeneTeam(item).task] : GeneTeam(item).task, gene = block.first + i;
    if (!genes.reads[gene]) continue;
    i32 own = genes.group[gene];
    if (sweep.sibling && (own == NONE || sweep.sibling[own] == NONE)) continue;
    Choices choices;
    if (sweep.sibling)
      choices.add(sweep.sibling[own]);
    else
      choices.add_screened(block.row(i), genes.reads[gene], profiles, sweep.margin, sweep.slack);
    choices.add(own);
    i32 of_contig = sweep.contig_group ? choices.add(sweep.contig_group[gene]) : 0,
        *logs = choices.logs, likeliest = 0, drawn = 0;
    choices.weigh(block.row(i), gene, genes, profiles, models);
    if (MEMBER) continue;

    if (of_contig) {
      f64 odds = sweep.contig_weight[gene] / (1.0 - sweep.contig_weight[gene]);
      logs[of_contig] +=
          log_sum(0, log_of(odds) + sweep.log_genes - profiles.log_size[sweep.contig_group[gene]]);
    }
    for (i32 at = 1; at < choices.count; ++at)
      likeliest = logs[at] > logs[likeliest] ? at : likeliest;
    auto weight = [&](i32 at) {
      return weight_of((i32)lesser((i64)logs[likeliest] - logs[at], 32ll * BIT));
    };
    i64 all = 0;
    for (i32 at = 0; at < choices.count; ++at) all += weight(at);
    u64 random = mix_bits(mix_bits(sweep.seed) + gene);
    for (i64 left = (random >> 32) * all >> 32; (left -= weight(drawn)) >= 0;) ++drawn;
    genes.group[gene] = choices.groups[drawn];
    genes.is_core[gene] =
        drawn && (i32)(random & (CERTAIN - 1)) < weight_of(log_sum(0, -choices.core_odds[drawn]));
    genes.likeliest[gene] = choices.groups[likeliest],
    genes.core_odds[gene] = choices.core_odds[likeliest];
    genes.certainty[gene] = (f32)((f64)CERTAIN / all);
  }
}

// For each of the `listed` genes, a row of `groups` and one of `logs`: no group, its own, and the
// two best others, or NONE.
KERNEL(rivals, CountBlock block, Genes genes, Profiles profiles, Models models, const i64* listed,
       i32* groups, i32* logs) {
  FOR_EACH(item) {
    i64 i = GeneTeam(item).task, gene = listed[i];
    Row row = block.row(gene - block.first);
    Choices choices;
    choices.add_screened(row, genes.reads[gene], profiles, 1 << 28, 0);
    i32 places[4] = {0, choices.add(genes.group[gene]), 0, 0};
    choices.weigh(row, gene, genes, profiles, models);
    if (MEMBER) continue;
    for (i32 at = 1; at < choices.count; ++at) {
      if (at == places[1]) continue;
      if (!places[2] || choices.logs[at] > choices.logs[places[2]])
        places[3] = places[2], places[2] = at;
      else if (!places[3] || choices.logs[at] > choices.logs[places[3]])
        places[3] = at;
    }
    for (i32 at = 0; at < 4; ++at)
      groups[4 * i + at] = choices.groups[places[at]], logs[4 * i + at] = choices.logs[places[at]];
  }
}
