// Keys for sorting alignments, and what an index needs to know of the sorted records.
#include "fields.cuh"
#include "sorting.cuh"

KERNEL(keys, Batch batch, u32 sequences, u64* keys) {
  FOR_EACH(read) {
    Record record = record_of(batch, read);
    keys[read] = record.sequence < 0 ? sort_key(sequences, 0, false)
                                     : sort_key(record.sequence, record.position, record.reverse());
  }
}

KERNEL(count_up, i64* numbers) {
  FOR_EACH(i) numbers[i] = i;
}

KERNEL(mark_windows, const u64* keys, u8* starts_window) {
  FOR_EACH(i) starts_window[i] = i == 0 || window_of(keys[i]) != window_of(keys[i - 1]);
}

// A row for each window in which records start. Places count from the first record's byte.
struct Windows {
  u64* id;
  u64* start;
  u64* first_crossing;  // the first record that reaches the next window; it starts out as too large
  u64* first_record;
  u64* unmapped;
};

// Reads the fields of a BAM record, which is not aligned in memory.
struct BamRecord {
  const u8* bytes;

  INLINE u32 half(u32 at) const { return bytes[at] | bytes[at + 1] << 8; }
  INLINE u32 word(u32 at) const { return half(at) | half(at + 2) << 16; }
  INLINE bool unmapped() const { return half(18) & FLAG_UNMAPPED; }
  INLINE u32 position() const { return word(8); }
  INLINE u32 span() const {
    u32 cigar = 36 + bytes[12], span = 0;
    for (u32 i = 0; i < half(16); ++i) {
      u32 step = word(cigar + 4 * i), operation = step & 15;
      if (operation != CIGAR_INSERT && operation != CIGAR_CLIP) span += step >> 4;
    }
    return span;
  }
};

// `rows` is the running sum of `mark_windows`' marks.
KERNEL(list_windows, const u64* keys, Strings records, const i64* rows, Windows windows) {
  FOR_EACH(i) {
    i64 row = rows[i + 1] - 1;
    if (row == rows[i]) {
      windows.id[row] = window_of(keys[i]);
      windows.start[row] = records.offsets[i];
      windows.first_record[row] = i;
    }
    if (!records.length(i)) continue;  // the place of a lone read's mate
    BamRecord record{records.begin(i)};
    if (record.unmapped()) {
      atomic_add(windows.unmapped + row, 1);
    } else if ((record.position() ^ (record.position() + record.span() - 1)) >> WINDOW_BITS) {
      atomic_min(windows.first_crossing + row, records.offsets[i]);
    }
  }
}
