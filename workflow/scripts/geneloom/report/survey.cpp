// Single passes over a run's largest files. For the CPU only.
#include <string.h>

#include "../kernels/portable.cuh"

struct Rows {
  const i64* starts;
  const i32* columns;
  const f64* values;
};

// One item. Fills each row's sum, and adds to each column's total and number of entries.
KERNEL(add_margins, Rows rows, i64 count, f64* sums, f64* totals, i64* seen) {
  FOR_EACH(item) {
    for (i64 row = 0; row < count; ++row) {
      f64 sum = 0;
      for (i64 at = rows.starts[row]; at < rows.starts[row + 1]; ++at) {
        sum += rows.values[at];
        totals[rows.columns[at]] += rows.values[at];
        ++seen[rows.columns[at]];
      }
      sums[row] = sum;
    }
  }
}

// One item. Keeps the `size` largest positive values of each column, falling, with their rows'
// numbers, which count from `first`.
KERNEL(keep_largest, Rows rows, i64 count, i64 first, i64 size, f64* values, i64* numbers) {
  FOR_EACH(item) {
    for (i64 row = 0; row < count; ++row) {
      for (i64 at = rows.starts[row]; at < rows.starts[row + 1]; ++at) {
        const i64 top = rows.columns[at] * size;
        i64 place = top + size - 1;
        if (rows.values[at] <= values[place]) continue;
        for (; place > top && values[place - 1] < rows.values[at]; --place) {
          values[place] = values[place - 1];
          numbers[place] = numbers[place - 1];
        }
        values[place] = rows.values[at];
        numbers[place] = first + row;
      }
    }
  }
}

// One item. Lists the third cell of each C line among whole lines of a .uc file.
KERNEL(cluster_sizes, const u8* text, i64 size, i64* sizes, i64* count) {
  FOR_EACH(item) {
    const u8* end = text + size;
    for (const u8* at = text; at && at < end;) {
      if (*at == 'C') {
        i64 members = 0;
        for (i32 tabs = 0; at < end && *at != '\n' && tabs < 3; ++at) {
          if (*at == '\t')
            ++tabs;
          else if (tabs == 2)
            members = members * 10 + (*at - '0');
        }
        if (members > 0) sizes[(*count)++] = members;
      }
      at = static_cast<const u8*>(memchr(at, '\n', end - at));
      if (at) ++at;
    }
  }
}
