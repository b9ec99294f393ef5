#include "../kernels/text.cuh"

// The lines of PREFIX.dropped.tsv for some names of one kind. Every text is already escaped.
KERNEL(dropped_lines, Strings kind, Strings names, Strings reasons, const i64* reason_of,
       Texts texts) {
  FOR_EACH(i)
    texts.make(i, [&](auto& out) {
      out.add(StringAt{kind, 0}, '\t', StringAt{names, i}, '\t', StringAt{reasons, reason_of[i]},
              '\n');
    });
}

// The lines of PREFIX.adjusted.tsv. The names are already escaped.
KERNEL(value_lines, Strings names, const i64* thousandths, i64 width, Texts texts) {
  FOR_EACH(i)
    texts.make(i, [&](auto& out) {
      out.add(StringAt{names, i});
      for (i64 at = i * width; at < (i + 1) * width; ++at) {
        const i64 size = greater(thousandths[at], -thousandths[at]);
        out.add('\t');
        if (thousandths[at] < 0) out.add('-');
        out.add(size / 1000);
        if (size) out.add('.', size / 100 % 10, size / 10 % 10, size % 10);
      }
      out.add('\n');
    });
}
