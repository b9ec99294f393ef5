// Choosing and moving genes between sweeps, so that their state can stay on the device.
#include "genes.cuh"

// The same multiplier and increment for all genes: some steps of a linear congruential generator.
struct Uniforms {
  u32 multiplier;
  u32 increment;

  // From 0 to 1. A gene's generator starts from a hash of its row.
  INLINE f32 of(i64 gene) const {
    u64 hash = (gene + 1) * 0x9e3779b97f4a7c15ull;
    hash = (hash ^ (hash >> 31)) * 0xbf58476d1ce4e5b9ull;
    return (f32)((u32)(hash >> 32) * multiplier + increment) * 0x1p-32f;
  }
};

KERNEL(uniforms, Uniforms uniforms, const i64* genes, f32* found) {
  FOR_EACH(i) found[i] = uniforms.of(genes[i]);
}

// Chooses each gene `among` some with the chance of its class.
KERNEL(sample, const bool* among, const i32* classes, const f32* chances, Uniforms uniforms,
       bool* chosen) {
  FOR_EACH(gene) chosen[gene] = among[gene] && uniforms.of(gene) < chances[classes[gene]];
}

// `places` are the offsets of the flags.
KERNEL(list, const bool* flags, const i64* places, i64* listed) {
  FOR_EACH(i)
    if (flags[i]) listed[places[i]] = i;
}

KERNEL(set_flags, const i64* listed, bool value, bool* flags) {
  FOR_EACH(i) flags[listed[i]] = value;
}

KERNEL(copy_flags, const bool* flags, bool* copy) {
  FOR_EACH(i) copy[i] = flags[i];
}

// The `usable` genes that are not surely core genes, and those of them that were not `tried`.
KERNEL(unexplained, Genes genes, const bool* usable, const bool* tried, f32 sure, bool* pool,
       bool* untried) {
  FOR_EACH(gene) {
    pool[gene] = usable[gene] && (!genes.is_core[gene] || genes.certainty[gene] < sure);
    untried[gene] = pool[gene] && !tried[gene];
  }
}

// The start of a search: no gene has a group.
KERNEL(clear, Genes genes) {
  FOR_EACH(gene) genes.group[gene] = genes.likeliest[gene] = NONE;
}

KERNEL(groups_of, Genes genes, const i64* listed, i32* groups) {
  FOR_EACH(i) groups[i] = genes.group[listed[i]];
}

KERNEL(make_core, Genes genes, const i64* listed, const i32* groups) {
  FOR_EACH(i) genes.group[listed[i]] = groups[i], genes.is_core[listed[i]] = true;
}

// `places` and `stays_core` are by the groups' old numbers.
KERNEL(renumber, Genes genes, const i32* places, const bool* stays_core) {
  FOR_EACH(gene) {
    i32 group = genes.group[gene];
    if (group == NONE) continue;
    genes.group[gene] = places[group], genes.is_core[gene] &= stays_core[group];
  }
}
