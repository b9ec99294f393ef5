// The arithmetic behind the report's figures. For the host only.
#include <math.h>

#include <vector>

#include "../kernels/portable.cuh"

// Each of `items` rows has `size` values, a multiple of 64. Fills distances[i][j] for j < i.
KERNEL(manhattan, const f32* rows, i64 size, f64* distances) {
  FOR_EACH(i) {
    for (i64 j = 0; j < i; ++j) {
      const f32 *a = rows + i * size, *b = rows + j * size;
      f32 lanes[64] = {};
      for (i64 at = 0; at < size; at += 64)
        for (i32 lane = 0; lane < 64; ++lane) lanes[lane] += fabsf(a[at + lane] - b[at + lane]);
      for (f32 sum : lanes) distances[i * items + j] += sum;
    }
  }
}

// Nodes are numbered by component, and at random within one. Node v has the neighbours from
// starts[v] to starts[v + 1].
struct Graph {
  const i64* component_starts;
  const i64* starts;
  const i64* neighbours;
};

struct Component {
  Graph graph;
  i64 first, size;

  const i64* begin(i64 node) const { return graph.neighbours + graph.starts[first + node]; }
  const i64* end(i64 node) const { return graph.neighbours + graph.starts[first + node + 1]; }

  std::vector<i32> hops_from(i64 source) const {
    std::vector<i32> hops(size, -1), queue{(i32)source};
    hops[source] = 0;
    for (size_t at = 0; at < queue.size(); ++at)
      for (const i64* other = begin(queue[at]); other < end(queue[at]); ++other)
        if (hops[*other - first] < 0) {
          hops[*other - first] = hops[queue[at]] + 1;
          queue.push_back(*other - first);
        }
    return hops;
  }
};

// Places nodes by their hops from four that lie far apart, so that long chains start untangled.
static void spread(const Component& component, f32* x, f32* y) {
  std::vector<i32> nearest = component.hops_from(0);
  for (i64 v = 0; v < component.size; ++v) {
    u64 bits = mix_bits(v + 1);
    x[v] = (bits & 1023) / 1024.f, y[v] = (bits >> 10 & 1023) / 1024.f;
  }
  for (i32 pivot = 0; pivot < 4; ++pivot) {
    i64 farthest = 0;
    for (i64 v = 0; v < component.size; ++v)
      farthest = nearest[v] > nearest[farthest] ? v : farthest;
    std::vector<i32> hops = component.hops_from(farthest);
    for (i64 v = 0; v < component.size; ++v) {
      nearest[v] = pivot ? lesser(nearest[v], hops[v]) : hops[v];
      (pivot < 2 ? x : y)[v] += pivot % 2 ? hops[v] : -hops[v];
    }
  }
}

// Edges pull with the square of their length, and nodes push with the inverse of their distance.
// In a large component only a window of the nodes pushes in each round, with the weight of all.
static void relax(const Component& component, f32* __restrict__ x, f32* __restrict__ y) {
  constexpr i64 ROUNDS = 300, PAIRS_IN_A_ROUND = 1 << 21;
  constexpr f32 GRAVITY = 0.25f;
  i64 size = component.size, window = lesser(size, greater<i64>(64, PAIRS_IN_A_ROUND / size));
  std::vector<f32> forces(2 * size);
  f32 *__restrict__ fx = forces.data(), *__restrict__ fy = fx + size;
  f32 weight = (f32)size / window, step = sqrtf(size) / 4;
  f32 widening = size > 100 ? 1.5f : 1;  // a large component fills the wide canvas alone
  f32 cooling = powf(0.01f / step, 1.f / ROUNDS);
  for (i64 round = 0; round < ROUNDS; ++round, step *= cooling) {
    for (i64 v = 0; v < size; ++v)
      fx[v] = -GRAVITY / widening * x[v], fy[v] = -GRAVITY * widening * y[v];
    for (i64 k = 0; k < window; ++k) {
      f32 from_x = x[(round * window + k) % size], from_y = y[(round * window + k) % size];
      for (i64 v = 0; v < size; ++v) {
        f32 dx = x[v] - from_x, dy = y[v] - from_y, push = weight / (dx * dx + dy * dy + 0.01f);
        fx[v] += dx * push, fy[v] += dy * push;
      }
    }
    for (i64 v = 0; v < size; ++v)
      for (const i64* other = component.begin(v); other < component.end(v); ++other) {
        f32 dx = x[*other - component.first] - x[v], dy = y[*other - component.first] - y[v];
        f32 length = sqrtf(dx * dx + dy * dy);
        fx[v] += dx * length, fy[v] += dy * length;
      }
    for (i64 v = 0; v < size; ++v) {
      f32 scale = lesser(0.2f, step / sqrtf(fx[v] * fx[v] + fy[v] * fy[v] + 1e-9f));
      x[v] += fx[v] * scale, y[v] += fy[v] * scale;
    }
  }
}

// An item is a component, drawn about the origin.
KERNEL(lay_out, Graph graph, f32* x, f32* y) {
  FOR_EACH(i) {
    i64 first = graph.component_starts[i];
    Component component{graph, first, graph.component_starts[i + 1] - first};
    spread(component, x + first, y + first);
    relax(component, x + first, y + first);
  }
}
