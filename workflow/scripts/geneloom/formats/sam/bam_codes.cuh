// DEFLATE's alphabets (RFC 1951), and prefix codes for them.
#pragma once
#include "../../kernels/portable.cuh"

// One array holds both alphabets: literals, the end of a block and lengths; then distances.
constexpr u32 END_OF_BLOCK = 256, DISTANCES = 286, SYMBOLS = DISTANCES + 30;
constexpr u32 LONGEST_CODE = 15, LONGEST_COPY = 257;

struct Symbol {
  u32 number, extra_bits, extra;
};

// Symbols come in groups of 2^`group_bits`, each group with one more extra bit than the last.
INLINE Symbol graded(u32 first, u32 value, i32 group_bits) {
  u32 extra_bits = greater(31 - leading_zeros(value) - group_bits, 0);
  u32 number = first + (extra_bits << group_bits) + (value >> extra_bits);
  return {number, extra_bits, value & ((1u << extra_bits) - 1)};
}

INLINE Symbol length_symbol(u32 length) { return graded(END_OF_BLOCK + 1, length - 3, 2); }
INLINE Symbol distance_symbol(u32 distance) { return graded(DISTANCES, distance - 1, 1); }

struct Tree {
  u32 leaves[DISTANCES];  // uses << 9 | symbol, rising
  u32 weight[2 * DISTANCES];
  u16 above[2 * DISTANCES];  // a node's parent, and later its depth
};

// Huffman's code lengths for `count` symbols, of which two or more are used. Uses are halved until
// no code is too long.
INLINE void code_lengths(const u32* uses, u32 count, Tree& tree, u8* lengths) {
  u32 leaves = 0;
  for (u32 symbol = 0; symbol < count; ++symbol) {
    lengths[symbol] = 0;
    if (!uses[symbol]) continue;
    u32 leaf = uses[symbol] << 9 | symbol, at = leaves++;
    for (; at && tree.leaves[at - 1] > leaf; --at) tree.leaves[at] = tree.leaves[at - 1];
    tree.leaves[at] = leaf;
  }
  u32 root = 2 * leaves - 2;
  for (u32 halvings = 0, deepest = ~0u; deepest > LONGEST_CODE; ++halvings) {
    for (u32 i = 0; i < leaves; ++i) tree.weight[i] = greater(tree.leaves[i] >> (9 + halvings), 1u);
    for (u32 node = leaves, leaf = 0, inner = leaves; node <= root; ++node) {
      tree.weight[node] = 0;
      for (i32 side = 0; side < 2; ++side) {
        bool is_leaf = leaf < leaves && (inner == node || tree.weight[leaf] <= tree.weight[inner]);
        u32 child = is_leaf ? leaf++ : inner++;
        tree.weight[node] += tree.weight[child];
        tree.above[child] = node;
      }
    }
    tree.above[root] = deepest = 0;
    for (u32 node = root; node--;)
      deepest = greater<u32>(deepest, tree.above[node] = tree.above[tree.above[node]] + 1);
  }
  for (u32 i = 0; i < leaves; ++i) lengths[tree.leaves[i] & 511] = tree.above[i];
}

// Each symbol's canonical code, first bit lowest, << 8 | its length.
INLINE void assign_codes(const u8* lengths, u32 count, u32* codes) {
  u32 next[LONGEST_CODE + 2] = {};
  for (u32 symbol = 0; symbol < count; ++symbol) next[lengths[symbol] + 1] += lengths[symbol] > 0;
  for (u32 length = 2; length <= LONGEST_CODE; ++length)
    next[length] = (next[length - 1] + next[length]) << 1;
  for (u32 symbol = 0; symbol < count; ++symbol)
    if (u32 length = lengths[symbol])
      codes[symbol] = reverse_bits(next[length]++) >> (32 - length) << 8 | length;
}
