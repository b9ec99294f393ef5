// Rows of an abundance table, as text. For the host only.
#include "../../kernels/strings.cuh"

struct SparseRows {
  const i64* starts;
  const i32* columns;
  const f64* values;
};

struct Cells {
  const i32* decimals;  // of each column, up to 9
  i32 width;
  i32 absent_decimals;  // of the 0 in a cell without an entry
};

// A tab and `value`, rounded half up, from `out[at]` on; returns where it ends.
template <bool WRITE> INLINE i64 put_cell(u8* out, i64 at, f64 value, i32 decimals) {
  static constexpr f64 TENS[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
  u64 digits = (u64)(value * TENS[decimals] + 0.5);
  i32 size = decimals + 1;
  for (u64 above = (u64)TENS[decimals] * 10; size < 19 && digits >= above; above *= 10) ++size;
  i64 end = at + 1 + size + (decimals > 0);
  if (WRITE) {
    u8* next = out + end;
    for (i32 place = 0; place < size; ++place, digits /= 10) {
      if (place && place == decimals) *--next = '.';
      *--next = '0' + digits % 10;
    }
    *--next = '\t';
  }
  return end;
}

template <bool WRITE>
INLINE i64 put_row(u8* out, i64 row, const Strings& names, const SparseRows& rows, Cells cells) {
  i64 at = names.length(row);
  if (WRITE) __builtin_memcpy(out, names.begin(row), at);
  i32 column = 0, absent_size = 2 + cells.absent_decimals + (cells.absent_decimals > 0);
  for (i64 entry = rows.starts[row];; ++entry, ++column) {
    bool last = entry == rows.starts[row + 1];
    for (i32 stop = last ? cells.width : rows.columns[entry]; column < stop; ++column) {
      for (i32 k = 0; WRITE && k < absent_size; ++k) out[at + k] = "\t0.000000000"[k];
      at += absent_size;
    }
    if (last) break;
    at = put_cell<WRITE>(out, at, rows.values[entry], cells.decimals[column]);
  }
  if (WRITE) out[at] = '\n';
  return at + 1;
}

KERNEL(measure, Strings names, SparseRows rows, Cells cells, i64* sizes) {
  FOR_EACH(row) sizes[row] = put_row<false>(nullptr, row, names, rows, cells);
}

KERNEL(write, Strings names, SparseRows rows, Cells cells, const i64* offsets, u8* text) {
  FOR_EACH(row) put_row<true>(text + offsets[row], row, names, rows, cells);
}
