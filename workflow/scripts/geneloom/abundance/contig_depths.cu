// The depth at each base of a contig, by the rules of MetaBAT's jgi_summarize_bam_contig_depths.
#include "../formats/alignments.cuh"
#include "../kernels/warp.cuh"

constexpr u32 LEAST_IDENTITY_PERCENT = 97;

// Bases that a read covers with no deletion. Places count through the contigs laid end to end,
// with a spare one after each, so that a block's end never falls on the next contig.
struct Block {
  u64 start : 48;
  u64 length : 16;
};
EXPORT_SIZE(Block)

INLINE i64 first_place(const i64* starts, i64 contig) { return starts[contig] + contig; }

// Calls `take(block)` along a read's primary alignment, if that is close enough to the contig.
template <class Take>
INLINE void walk_blocks(const Alignments& found, const i64* starts, i64 read, Take take) {
  if (!found.places(read)) return;
  i64 place = found.first[read];
  u32 columns = found.columns[place];
  if (100 * (columns - found.edits[place]) < LEAST_IDENTITY_PERCENT * columns) return;
  u64 start = first_place(starts, found.sequence[place]) + found.position[place], length = 0;
  for (i64 i = found.cigar_first[read]; i < found.cigar_first[read + 1]; ++i) {
    u32 operation = found.cigar[i] & 15, size = found.cigar[i] >> 4;
    if (operation == CIGAR_EQUAL || operation == CIGAR_DIFFER) length += size;
    if (operation != CIGAR_DELETE) continue;
    take(Block{start, length});
    start += length + size;
    length = 0;
  }
  take(Block{start, length});
}

KERNEL(count_blocks, Alignments found, const i64* starts, u8* counts) {
  FOR_EACH(read) {
    counts[read] = 0;
    walk_blocks(found, starts, read, [&](Block) { ++counts[read]; });
  }
}

KERNEL(list_blocks, Alignments found, const i64* starts, const i64* first_block, Block* blocks) {
  FOR_EACH(read) {
    Block* next = blocks + first_block[read];
    walk_blocks(found, starts, read, [&](Block block) { *next++ = block; });
  }
}

// For the places from `first` to `end`, which are those of whole contigs: the change in depth.
struct Steps {
  i32* changes;
  i64 first;
  i64 end;
};

KERNEL(add_steps, const Block* blocks, Steps steps) {
  FOR_EACH(i) {
    i64 start = blocks[i].start, length = blocks[i].length;
    if (start < steps.first || start >= steps.end) continue;
    atomic_add(steps.changes + (start - steps.first), 1);
    atomic_add(steps.changes + (start + length - steps.first), -1);
  }
}

// Writes the mean and the variance of the depth of contig `first + i`. Where the contig is long
// enough, they leave out `edge` bases at each end, which reads are less likely to cover.
KERNEL(summarize, Steps steps, const i64* starts, i64 first, i64 edge, f64* summaries) {
  FOR_EACH_WARP(i) {
    i64 contig = first + i, length = starts[contig + 1] - starts[contig];
    i64 begin = length > 2 * edge + 1 ? edge : 0, end = length - begin, sum = 0, squares = 0;
    const i32* changes = steps.changes + (first_place(starts, contig) - steps.first);
    i32 carried = 0;
    for (i64 row = 0; row < end; row += LANES) {
      i64 at = row + LANE;
      i32 total;
      i64 depth = carried + sum_through_lane(at < end ? changes[at] : 0, total);
      carried += total;
      if (at < begin || at >= end) continue;
      sum += depth;
      squares += depth * depth;
    }
    f64 bases = end - begin, all = sum_of_lanes(sum), all_squares = sum_of_lanes(squares);
    if (LANE) continue;
    summaries[2 * i] = bases > 2 ? all / bases : 0;
    summaries[2 * i + 1] =
        bases > 2 ? greater(all_squares - all / bases * all, 0.0) / (bases - 1) : 0;
  }
}
