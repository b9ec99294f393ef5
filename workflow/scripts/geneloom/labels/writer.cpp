// The lines of a table of groups. For the host only.
#include "../kernels/text.cuh"

// By feature. Both are null where the groups are not species.
struct Roles {
  const bool* core;
  const f64* certainty;
};

// `markers` may be null too.
KERNEL(lines, Strings ids, Strings names, const i64* features, const i64* groups, Roles roles,
       const bool* markers, Texts texts) {
  FOR_EACH(i)
    texts.make(i, [&](auto& out) {
      i64 feature = features[i];
      out.add(StringAt{ids, feature}, '\t', StringAt{names, groups[i]});
      if (roles.core) {
        out.text(roles.core[feature] ? "\tcore\t" : "\taccessory\t");
        out.add(FixedPoint{(u64)__builtin_rint(roles.certainty[feature] * 1000), 3});
      }
      if (markers) out.text(markers[feature] ? "\tyes" : "\tno");
      out.add('\n');
    });
}
