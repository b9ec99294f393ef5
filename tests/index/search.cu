#include "../../workflow/scripts/geneloom/index/fm.cuh"

KERNEL(find, FmIndex fm, const u64* seeds, const i32* lengths, u32* begins, u32* ends, u32* across) {
  FOR_EACH(i) {
    Rows rows = fm.find(seeds[i], lengths[i]);
    begins[i] = rows.begin, ends[i] = rows.end, across[i] = fm.hits_across_end(seeds[i], lengths[i]);
  }
}

KERNEL(locate, FmIndex fm, u32* positions) { FOR_EACH(row) positions[row] = fm.locate(row); }

KERNEL(read_text, Text text, u32* bases, u32* stand_ins, u32* sequences) {
  FOR_EACH(i) {
    bases[i] = text.base(i), stand_ins[i] = text.stand_in(i);
    sequences[i] = text.first_sequence + text.sequence_at(i);
  }
}
