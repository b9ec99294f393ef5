// A walk over consecutive sets of one job, for search.cu.
//
// Sets that differ only in their first place share the rest, their stem. The stem's Cholesky factor
// has a row per place, last place first, so the next stem keeps all but the rows that change. Each
// first place then costs one pivot, shared by every target. Lanes take different first places, and
// different targets where a stem has few of those.
#pragma once

struct Walk {
  static constexpr i32 SPARE = 8;  // vector loads may run past an array's end

  const Graph& graph;
  i32 node, members, targets, columns, depth;
  f64 critical;
  const f64 *with_node, *block;
  f64 *factor, *variance, *covariance;  // by column, given the stem
  f64* limit;                           // a member's `left_of_x`, or a target's bound
  f64 *factor_of_x, *variance_of_x;     // by row of the factor
  i32* stem;
  u64 singular = 0;

  static INLINE i64 words(const Job& job, i32 level) {
    return (level + 2) * (job.members + job.targets) + 3 * level + SPARE;
  }

  INLINE Walk(const Graph& graph, const Job& job, const f64* blocks, i32 level, f64 critical, f64* space)
      : graph(graph), node(job.node), members(job.members), targets(job.targets),
        columns(members + targets), depth(level - 1), critical(critical),
        with_node(blocks + job.block), block(with_node + columns), factor(space),
        variance(factor + depth * columns), covariance(variance + columns),
        limit(covariance + columns), factor_of_x(limit + columns),
        variance_of_x(factor_of_x + level), stem((i32*)(variance_of_x + level)) {}

  INLINE Neighbour target(i32 column) const {
    i64 start = graph.start[node];
    return graph.neighbours[start + graph.live[start + column - members]];
  }

  INLINE const f64* row_of(i32 column) const { return block + (i64)column * members; }

  // Given the first `rows` rows of the factor.
  INLINE Partial<f64> moments(i32 column, i32 rows) const {
    Partial<f64> left{1, with_node[column]};
    for (i32 row = 0; row < rows; ++row) {
      f64 part = factor[row * columns + column];
      left.variance -= part * part, left.covariance -= part * factor_of_x[row];
    }
    return left;
  }

  // Fills a row of the factor, for the targets and the members that may still join the set.
  INLINE void eliminate(i32 row) {
    i32 s = stem[row];
    Partial<f64> own = moments(s, row);
    bool usable = own.variance > SINGULAR;
    f64 scale = usable ? 1 / sqrt(own.variance) : 0, of_x = own.covariance * scale;
    if (LANE == 0) factor_of_x[row] = of_x, variance_of_x[row + 1] = usable ? variance_of_x[row] - of_x * of_x : 0;
    for (i32 at = LANE; at < s + targets; at += LANES) {
      i32 column = at < s ? at : at - s + members;
      f64 shared = at < s ? row_of(s)[column] : row_of(column)[s];
      for (i32 above = 0; above < row; ++above)
        shared -= factor[above * columns + column] * factor[above * columns + s];
      factor[row * columns + column] = shared * scale;
    }
    sync_lanes();
  }

  INLINE void prepare(i32 low, i32 high) {
    for (i32 at = low + LANE; at < high + targets; at += LANES) {
      i32 column = at < high ? at : at - high + members;
      Partial<f64> left = moments(column, depth);
      variance[column] = left.variance, covariance[column] = left.covariance;
      if (at >= high) {
        if (limit[column] < 0) limit[column] = 0;  // an earlier set has removed it
        continue;
      }
      limit[column] = pivot_of(left.variance, left.covariance, variance_of_x[depth]).left_of_x;
      singular += limit[column] == 0;
    }
    sync_lanes();
  }

  INLINE void note(i32 y, Pivot<f64> pivot, Partial<f64> partial, i64 rank) {
    Neighbour other = target(y);
    limit[y] = record(graph.edges[other.edge], pivot, partial, limit[y], critical, ticket(rank, node, other.node));
  }

  // Tests the sets whose first place s is in [low, high); `rank` + s is their rank. DEPTH is `depth`
  // where that is small enough to unroll, and else 0.
  template <i32 DEPTH> INLINE void test(i32 low, i32 high, i64 rank) {
    const i32 rows = DEPTH ? DEPTH : depth;
#if GPU
    for (i32 first = low; first < high; first += LANES) {
      i32 shift = lesser(5, 32 - leading_zeros((u32)(high - first - 1)));
      i32 s = first + (LANE & ((1 << shift) - 1)), step = LANES >> shift;
      if (s >= high) continue;
      Pivot<f64> pivot{variance[s], covariance[s], limit[s]};
      f64 own[DEPTH ? DEPTH : 1];
      UNROLL for (i32 row = 0; row < DEPTH; ++row) own[row] = factor[row * columns + s];
      i32 y = members + (LANE >> shift);
      for (f64 next = row_of(lesser(y, columns - 1))[s]; y < columns; y += step) {
        f64 shared = next;
        next = row_of(lesser(y + step, columns - 1))[s];
        for (i32 row = 0; row < rows; ++row)
          shared -= factor[row * columns + y] * (DEPTH ? own[row] : factor[row * columns + s]);
        Partial<f64> partial = given(pivot, {variance[y], covariance[y]}, shared);
        if (matters(pivot, partial, fabs(limit[y]))) note(y, pivot, partial, rank + s);
      }
    }
    sync_lanes();
#else
    for (i32 y = members; y < columns; ++y) {
      Partial<f64> before{variance[y], covariance[y]};
      for (i32 s = low; s < high && limit[y] > 0; s += PACK) {
        Pack shared = load_pack(row_of(y) + s);
        for (i32 row = 0; row < rows; ++row)
          shared -= factor[row * columns + y] * load_pack(factor + row * columns + s);
        Pivot<Pack> pivots{load_pack(variance + s), load_pack(covariance + s), load_pack(limit + s)};
        if (!matters(pivots, given(pivots, before, shared), limit[y])) continue;
        for (i32 at = s; at < lesser(s + PACK, high); ++at) {
          Pivot<f64> pivot{variance[at], covariance[at], limit[at]};
          Partial<f64> partial = given(pivot, before, (f64)shared[at - s]);
          if (limit[y] > 0 && matters(pivot, partial, limit[y])) note(y, pivot, partial, rank + at);
        }
      }
    }
#endif
  }

  // Moves to the next stem, and returns the first row that changed.
  INLINE i32 advance() {
    i32 row = depth - 1;
    while (row > 0 && stem[row] + 1 == stem[row - 1]) --row;
    sync_lanes();
    for (i32 below = row + LANE; below < depth; below += LANES)
      stem[below] = below == row ? stem[row] + 1 : depth - below;
    sync_lanes();
    return row;
  }

  INLINE void run(const Binomials& sets, i64 rank, i64 end) {
    i64 rest = rank;
    for (i32 row = 0; row < depth; ++row) {
      i32 place = sets.pop_last(depth + 1 - row, rest);
      if (LANE == 0) stem[row] = place, variance_of_x[0] = 1;
    }
    for (i32 y = members + LANE; y < columns; y += LANES)
      limit[y] = first_bound(graph.edges[target(y).edge], rank);
    sync_lanes();
    for (i32 low = rest, changed = 0; rank < end; low = 0, changed = advance()) {
      for (i32 row = changed; row < depth; ++row) eliminate(row);
      i32 high = lesser<i64>(stem[depth - 1], low + end - rank);
      prepare(low, high);
      if (depth == 1) test<1>(low, high, rank - low);
      else if (depth == 2) test<2>(low, high, rank - low);
      else if (depth == 3) test<3>(low, high, rank - low);
      else test<0>(low, high, rank - low);
      rank += high - low;
    }
  }
};
