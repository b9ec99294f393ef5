// A table of any measure as whole numbers of reads. For the host only.
#include "../abundance/subset.cuh"
#include "counts.cuh"

// Each row's least value in units of its sample's `units`; 0 for a row of zeros.
KERNEL(least, SampleSubset table, const f64* units, f64* least, i64* sizes) {
  FOR_EACH(i) {
    f64 found = 0;
    i64 size = 0;
    table.each(i, [&](i32 to, f64 value) {
      if (value > 0) found = size++ ? lesser(found, value / units[to]) : value / units[to];
    });
    least[i] = found, sizes[i] = size;
  }
}

// One read is worth units[sample], times scales[row] if those are given. A row with too many reads
// for an entry is scaled down. Fractions are rounded up or down at random, by their size.
KERNEL(round, SampleSubset table, const f64* units, const f64* scales, const i64* starts,
       u32* entries, i64* reads) {
  FOR_EACH(i) {
    f64 scale = scales ? scales[i] : 1;
    table.each(i,
               [&](i32 to, f64 value) { scale = greater(scale, value / units[to] / MOST_READS); });
    i64 size = 0, sum = 0;
    table.each(i, [&](i32 to, f64 value) {
      f64 random = (mix_bits(((u64)i << 16) + to + 1) >> 40) * 0x1p-24;
      u32 count = lesser((u32)(value / units[to] / scale + random), MOST_READS);
      if (count && entries) entries[starts[i] + size] = (u32)to << 16 | count;
      size += count > 0, sum += count;
    });
    reads[i] = entries ? sum : size;
  }
}

// Adds each gene's reads to its samples, in 2^-16 of a read, but no more than `most` a gene.
// An item is a run of `run` genes.
KERNEL(sample_sizes, CountBlock block, const i64* reads, i64 genes, i64 run, i64 most, i64 samples,
       i64* sizes) {
  FOR_EACH(item) {
    for (i64 gene = item * run; gene < lesser(genes, (item + 1) * run); ++gene) {
      Row row = block.row(gene);
      f64 weight = 65536.0 * most / greater(reads[gene], most);
      for (i32 at = 0; at < row.size; ++at)
        sizes[item * samples + sample_of(row.entries[at])] +=
            (i64)(weight * count_of(row.entries[at]));
    }
  }
}
