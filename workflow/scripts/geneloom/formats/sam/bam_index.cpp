// Each sequence's part of a BAI or CSI index (SAM specification, section 5), from its windows.
//
// A record is shorter than a window, so it ends in the window where it starts or in the next. A
// window therefore gives two chunks: all its records, to its own bin; and those from the first
// that crosses its end, to the smallest bin that holds both sides.
#include "../../kernels/text.cuh"
#include "sorting.cuh"

constexpr u64 NONE = ~0ULL;

// The windows in which records start, in order. Places are BGZF's virtual offsets.
struct Windows {
  const u64* id;
  const u64* start;           // one more than there are windows
  const u64* first_crossing;  // or NONE
  const u64* records;
  const u64* unmapped;
};

// Bins form a tree with eight branches at each node. A bin's height is 0 for one window.
struct Format {
  u32 depth;
  bool is_csi;

  INLINE u32 first_bin(i32 height) const { return ((1U << 3 * (depth - height)) - 1) / 7; }
};

template <class Out> INLINE void put_u64(Out& out, u64 value) {
  out.little_endian(value, 4);
  out.little_endian(value >> 32, 4);
}

// The windows `first` to `end`, which are those of one sequence.
struct Sequence {
  Windows windows;
  Format format;
  i64 first;
  i64 end;

  INLINE u32 number(i64 row) const { return windows.id[row] & ((1U << NUMBER_BITS) - 1); }

  // Where the window's chunk for a bin of this height starts, or NONE.
  INLINE u64 chunk_start(i64 row, i32 height) const {
    if (height == 0) return windows.start[row];
    i32 crossing_height = trailing_zeros(number(row) + 1) / 3 + 1;
    return height == crossing_height ? windows.first_crossing[row] : NONE;
  }

  // The first record that reaches `window`, where `row` is the first at or after that window.
  INLINE u64 first_overlap(i64 row, u32 window) const {
    bool follows = row > first && number(row - 1) + 1 == window;
    return lesser(windows.start[row], follows ? windows.first_crossing[row - 1] : NONE);
  }

  // Returns their number.
  template <class Out> u32 put_bins(Out& out, i32 height) const {
    u32 bins = 0;
    for (i64 row = first, stop = first; row < end; row = stop) {
      u32 bin = number(row) >> 3 * height, chunks = 0;
      for (; stop < end && number(stop) >> 3 * height == bin; ++stop) {
        chunks += chunk_start(stop, height) != NONE;
      }
      if (!chunks) continue;
      ++bins;
      out.little_endian(format.first_bin(height) + bin, 4);
      if (format.is_csi) put_u64(out, first_overlap(row, bin << 3 * height));
      out.little_endian(chunks, 4);
      for (; row < stop; ++row) {
        if (chunk_start(row, height) == NONE) continue;
        put_u64(out, chunk_start(row, height));
        put_u64(out, windows.start[row + 1]);
      }
    }
    return bins;
  }

  // The pseudo-bin that `samtools idxstats` reads.
  template <class Out> void put_totals(Out& out) const {
    u64 records = 0, unmapped = 0;
    for (i64 row = first; row < end; ++row) {
      records += windows.records[row];
      unmapped += windows.unmapped[row];
    }
    out.little_endian(format.first_bin(-1) + 1, 4);
    if (format.is_csi) put_u64(out, 0);
    out.little_endian(2, 4);
    put_u64(out, windows.start[first]);
    put_u64(out, windows.start[end]);
    put_u64(out, records - unmapped);
    put_u64(out, unmapped);
  }

  template <class Out> void put_linear_index(Out& out) const {
    if (first == end) return out.little_endian(0, 4);
    u64 last_crossing = windows.first_crossing[end - 1];
    out.little_endian(number(end - 1) + 1 + (last_crossing != NONE), 4);
    u32 window = 0;
    for (i64 row = first; row < end; ++row) {
      for (; window <= number(row); ++window) put_u64(out, first_overlap(row, window));
    }
    if (last_crossing != NONE) put_u64(out, last_crossing);
  }

  template <class Out> void put(Out& out) const {
    Out count = out;
    out.size += 4;
    u32 bins = 0;
    if (first < end) {
      for (i32 height = format.depth; height >= 0; --height) bins += put_bins(out, height);
      put_totals(out);
      ++bins;
    }
    count.little_endian(bins, 4);
    if (!format.is_csi) put_linear_index(out);
  }
};

// Sequence i has the windows `first_window[i]` to `first_window[i + 1]`.
KERNEL(sequences, Windows windows, const i64* first_window, Format format, Texts texts) {
  FOR_EACH(i) {
    Sequence sequence{windows, format, first_window[i], first_window[i + 1]};
    texts.make(i, [&](auto& out) { sequence.put(out); });
  }
}
