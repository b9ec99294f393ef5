// Dense linear algebra in one fixed order of operations. For the host only.
#include "algebra.cuh"

// out[i, j] is the dot product of rows a[i] and b[j]. An item is a row of a.
KERNEL(products, const f64* a, const f64* b, i64 b_count, i64 width, f64* out) {
  FOR_EACH(i)
    for (i64 j = 0; j < b_count; ++j)
      out[i * b_count + j] = dot(a + i * width, b + j * width, width);
}

// Gram and Schmidt's process, in place. A row that adds nothing to those before it becomes 0.
KERNEL(orthonormalise, f64* rows, i64 count, i64 width) {
  FOR_EACH(only)
    for (i64 i = 0; i < count; ++i) make_orthonormal(rows + i * width, rows, i, width);
}

// `sizes` has the samples of each of `count` labels, and `scratch` that many words for each worker.
KERNEL(squares_between, const f64* rows, i64 samples, const i64* labels, const i64* sizes,
       i64 count, f64* scratch, f64* squares) {
  FOR_EACH(i) {
    f64 *sums = scratch + WORKER * count, total = 0;
    for (i64 label = 0; label < count; ++label) sums[label] = 0;
    for (i64 at = 0; at < samples; ++at) sums[labels[at]] += rows[i * samples + at];
    for (i64 label = 0; label < count; ++label)
      total += sums[label] * sums[label] / (f64)sizes[label];
    squares[i] = total;
  }
}
