#include "../formats/reads.cuh"
#include "patterns.cuh"

// Each read's length up to its earliest adapter, or 0 if that cuts it to below `shortest`.
KERNEL(trim, Reads reads, Patterns adapters, i32 overlap, i32 shortest, u32* kept) {
  FOR_EACH(read) {
    const u8* bases = reads.bases(read);
    i32 size = reads.length[read], cut = size;
    for (i32 a = 0; a < adapters.count; ++a) {
      Occurrence adapter = adapters[a].first_in(bases, size);
      if (!adapter.found()) adapter = adapters[a].at_end_of(bases, size, overlap);
      cut = lesser(cut, adapter.start);
    }
    kept[read] = cut < size && cut < shortest ? 0 : cut;
  }
}
