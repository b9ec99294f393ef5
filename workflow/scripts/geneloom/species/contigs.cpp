// What a gene's neighbours on its contig say about its group. For the host only.
#include "../kernels/portable.cuh"

constexpr i64 REACH = 4;  // genes on either side; a chimeric join misleads no further

// Genes in the order of the contigs, and what their abundances say. Group 0 stands for none.
struct Neighbours {
  const i64* contig;
  const i32* group;
  const f32* certainty;
  const f64* prior;  // by group
  i64 count;
};

// A stretch of contig is of one group, and each of its genes is so too with the chance `agreement`.
// Gives the likeliest group of a gene's stretch, by the others, and the chance that it follows
// that.
KERNEL(suggest, Neighbours genes, f64 agreement, i32* suggested, f32* weight) {
  FOR_EACH(i) {
    i32 groups[2 * REACH], count = 0, best = 0;
    f64 weights[2 * REACH], all = 1;
    for (i64 other = greater(i - REACH, 0ll); other < lesser(i + REACH + 1, genes.count); ++other) {
      if (other == i || genes.contig[other] != genes.contig[i]) continue;
      i32 group = genes.group[other], at = 0;
      while (at < count && groups[at] != group) ++at;
      if (at == count) groups[count] = group, weights[count++] = genes.prior[group];
      f64 follows = agreement * genes.certainty[other];
      weights[at] *= 1 + follows / (1 - follows) / genes.prior[group];
    }
    for (i32 at = 0; at < count; ++at) {
      all += weights[at] - genes.prior[groups[at]];
      if (weights[at] > weights[best]) best = at;
    }
    suggested[i] = count ? groups[best] : 0;
    weight[i] = count ? (f32)(agreement * (weights[best] - genes.prior[groups[best]]) / all) : 0;
  }
}
