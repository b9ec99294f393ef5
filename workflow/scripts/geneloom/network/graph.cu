// Builds the graph, and brings it from one level to the next.
#include "graph.cuh"
#include "pairs.cuh"

// The level that is about to start: its degrees of freedom, and the r * r below which an edge goes.
struct Level {
  f64 freedom;
  f64 critical;
};

// A test matters only if it removes the edge or is its weakest, and r < atanh(r).
INLINE void open_level(Edge& edge, Level level) {
  f64 bound = greater(edge.z * edge.z / level.freedom, level.critical);
  edge.weakest = weakness(bound * (1 + 1e-9), false);
}

// End 2i and end 2i + 1 are those of pair i.
KERNEL(list_ends, const u64* pairs, const u64* keys, f64 freedom, Level next, Edge* edges,
       u32* nodes, u32* ends) {
  FOR_EACH(i) {
    f64 r = r_of(keys[i]);
    Edge edge{NO_WINNER, 0, fisher_z(r, freedom), r, 0};
    open_level(edge, next);
    edges[i] = edge;
    for (i32 side = 0; side < 2; ++side)
      nodes[2 * i + side] = end_of(pairs[i], side), ends[2 * i + side] = 2 * i + side;
  }
}

// `ends` are sorted by their node.
KERNEL(list_neighbours, const u32* ends, const u64* pairs, const u64* keys, Neighbour* neighbours) {
  FOR_EACH(at) {
    u32 edge = ends[at] / 2;
    neighbours[at] = {r_of(keys[edge]), end_of(pairs[edge], 1 - ends[at] % 2), edge};
  }
}

KERNEL(find_lists, const u32* nodes, i64 ends, i64* start, i32* degree) {
  FOR_EACH(x) {
    start[x] = x ? upper_bound(nodes, ends, (u32)x - 1) : 0;
    degree[x] = upper_bound(nodes, ends, (u32)x) - start[x];
  }
}

INLINE bool won_by(u64 winner, i32 node, i32 other) {
  return winner != NO_WINNER && (winner & 1) == ticket(0, node, other);
}

// Ends a round. Lists each node's live edges; counts[2x] gets their number, and counts[2x + 1]
// that of the edges that a set of x has won in this level.
KERNEL(tally, Graph graph, i32* counts) {
  FOR_EACH_WARP(x) {
    i32 degree = graph.degree[x], live = 0, won = 0;
    for (i32 first = 0; first < degree; first += LANES) {
      i32 at = first + LANE;
      Neighbour neighbour = graph.neighbours[graph.start[x] + lesser(at, degree - 1)];
      u64 winner = graph.edges[neighbour.edge].winner;
      bool stays = at < degree && winner == NO_WINNER;
      i32 place = claim(stays, live);
      claim(at < degree && won_by(winner, x, neighbour.node), won);
      if (stays) graph.live[graph.start[x] + place] = at;
    }
    if (LANE == 0) counts[2 * x] = live, counts[2 * x + 1] = won;
  }
}

INLINE void keep_weakest(Edge& edge, i32 level, f64 freedom) {
  f64 r = sqrt(square_of(edge.weakest)), z = fisher_z(r, freedom);
  if (r < 1 && z < edge.z) edge.z = z, edge.r = edge.weakest & 1 ? -r : r, edge.level = level;
}

// Ends a level. From row `first_row[x]` of `separated` on, writes (x, the other end, the set) for
// each edge that x won. Then closes the gaps in the lists, and opens the next level.
KERNEL(close_level, Graph graph, Binomials sets, f64 freedom, Level next, const i64* first_row,
       i32* separated) {
  FOR_EACH_WARP(x) {
    Neighbour* list = graph.neighbours + graph.start[x];
    i32 degree = graph.degree[x], kept = 0;
    i64 rows = first_row[x];
    for (i32 first = 0; first < degree; first += LANES) {
      Neighbour neighbour = list[lesser(first + LANE, degree - 1)];
      u64 winner = graph.edges[neighbour.edge].winner;
      bool won = first + LANE < degree && won_by(winner, x, neighbour.node);
      i32* row = separated + claim(won, rows) * (2 + sets.level);
      if (!won) continue;
      row[0] = x, row[1] = neighbour.node;
      i64 rank = winner >> 1;
      for (i32 size = sets.level; size; --size) row[1 + size] = list[sets.pop_last(size, rank)].node;
    }
    sync_lanes();
    for (i32 first = 0; first < degree; first += LANES) {
      Neighbour neighbour = list[lesser(first + LANE, degree - 1)];
      Edge& edge = graph.edges[neighbour.edge];
      bool stays = first + LANE < degree && edge.winner == NO_WINNER;
      sync_lanes();
      i32 place = claim(stays, kept);
      if (!stays) continue;
      list[place] = neighbour, graph.live[graph.start[x] + place] = place;
      if (x < neighbour.node) keep_weakest(edge, sets.level, freedom), open_level(edge, next);
    }
    if (LANE == 0) graph.degree[x] = kept;
  }
}

struct Found {
  u64 pair;
  i64 number;
  i64 level;
  f64 partial;
  f64 p;
  f64 r;
  f64 q_in_run;
};

// Lists the edges, in no stated order.
KERNEL(collect, Graph graph, const f64* q_in_run, u64* count, Found* found) {
  FOR_EACH_WARP(x) {
    for (i32 at = LANE; at < graph.degree[x]; at += LANES) {
      Neighbour other = graph.neighbours[graph.start[x] + at];
      if (x > other.node) continue;
      const Edge& edge = graph.edges[other.edge];
      found[atomic_add(count, 1)] = {pair_of(x, other.node), other.edge, edge.level, edge.r,
                                     two_sided_p(edge.z), other.r, q_in_run[other.edge]};
    }
  }
}
