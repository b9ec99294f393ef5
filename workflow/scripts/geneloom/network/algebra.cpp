// Dense linear algebra in one fixed order of operations. For the host only.
#include "algebra.cuh"

// out[i, j] is the dot product of rows a[i] and b[j]. An item is a row of a.
KERNEL(products, const f64* a, const f64* b, i64 b_count, i64 width, f64* out) {
  FOR_EACH(i)
    for (i64 j = 0; j < b_count; ++j) out[i * b_count + j] = dot(a + i * width, b + j * width, width);
}

// Gram and Schmidt's process, in place. A row that adds nothing to those before it becomes 0.
KERNEL(orthonormalise, f64* rows, i64 count, i64 width) {
  FOR_EACH(only)
    for (i64 i = 0; i < count; ++i) make_orthonormal(rows + i * width, rows, i, width);
}
