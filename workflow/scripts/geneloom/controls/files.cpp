// Rows of a user's table as text, with every digit of each value. For the host only.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "../formats/tables/table.cuh"
#include "../kernels/text.cuh"

// The fewest digits that read back as `value`.
template <class Output> static void put_exactly(Output& out, f64 value) {
  // Counts and rounded shares are most values, and printf is slow.
  u64 scale = 1;
  for (u32 decimals = 0; decimals < 19 && value >= 1e-4; ++decimals, scale *= 10) {
    const f64 units = rint(value * (f64)scale);
    if (units >= 1e15) break;
    if (units / (f64)scale == value) return out.put(FixedPoint{(u64)units, decimals});
  }
  char text[32];
  for (i32 digits = 15; digits <= 17; ++digits) {
    snprintf(text, sizeof text, "%.*g", digits, value);
    if (strtod(text, nullptr) == value) break;
  }
  out.text(text);
}

// `labels` has the names of all `height` rows, and then each of their `notes` columns of text.
KERNEL(lines, SparseRows rows, i64 height, i32 width, Strings labels, i32 notes, Texts texts) {
  FOR_EACH(row) {
    texts.make(row, [&](auto& out) {
      out.put(StringAt{labels, row});
      i64 entry = rows.starts[row];
      for (i32 column = 0; column < width; ++column) {
        out.put('\t');
        if (entry < rows.starts[row + 1] && rows.columns[entry] == column) {
          put_exactly(out, rows.values[entry++]);
        } else {
          out.put('0');
        }
      }
      for (i32 note = 1; note <= notes; ++note)
        out.add('\t', StringAt{labels, note * height + row});
      out.put('\n');
    });
  }
}
