// The kernels' side of membership.Membership. For the host only.
#pragma once
#include "../kernels/portable.cuh"

struct Membership {
  const i64* of_gene;  // its first group, or -1
  const i64* further;  // pairs of a gene and another group of it, by rising gene
  i64 further_count;
  const bool* markers;  // null if all genes are
  const i64* lengths;   // by gene

  // The genes of no group all measure their own row.
  INLINE bool is_marker(i64 gene) const { return !markers || markers[gene] || of_gene[gene] < 0; }

  // Visits the gene's groups, or -1 if it has none. Genes must come in rising order: `pair` starts
  // at 0, and keeps the place in `further`.
  template <class Visit> INLINE void each_group(i64 gene, i64& pair, Visit visit) const {
    visit(of_gene[gene]);
    for (; pair < further_count && further[2 * pair] <= gene; ++pair)
      if (further[2 * pair] == gene) visit(further[2 * pair + 1]);
  }
};
