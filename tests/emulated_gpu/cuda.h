// Enough of CUDA to run the GPU's text of a kernel on one CPU thread: blocks run one after
// another, and a block's threads are fibers that switch at barriers and warp collectives.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include <utility>

#define __device__
#define __global__
#define __constant__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __shared__ static
#define __align__(bytes) __attribute__((aligned(bytes)))
#define SHARED_BYTES(name) unsigned char* const name = emulator::shared

struct uint2 { unsigned x, y; } __align__(8);
struct uint4 { unsigned x, y, z, w; } __align__(16);
struct int2 { int x, y; } __align__(8);
struct int4 { int x, y, z, w; } __align__(16);
struct float2 { float x, y; } __align__(8);
struct float4 { float x, y, z, w; } __align__(16);
struct double2 { double x, y; } __align__(16);
struct ulonglong2 { unsigned long long x, y; } __align__(16);
static struct { unsigned x; } threadIdx, blockIdx, blockDim, gridDim;

namespace emulator {
using Word = unsigned long long;
constexpr size_t STACK_BYTES = 256 << 10;
enum State { READY, AT_BARRIER, AT_COLLECTIVE, DONE };
struct Fiber { ucontext_t context; State state; unsigned mask, present; Word offer, seen[32]; };

static Fiber fibers[1024];
static ucontext_t scheduler;
static char* stacks;
static unsigned char shared[228 << 10] __align__(128);
static int barrier_votes;
static void (*entry)();

static Fiber& wait(State state, unsigned mask, Word offer) {
  Fiber& me = fibers[threadIdx.x];
  me.state = state, me.mask = mask, me.offer = offer;
  swapcontext(&me.context, &scheduler);
  return me;
}

template <class T> static Fiber& collect(unsigned mask, T value) {
  if (!(mask >> threadIdx.x % 32 & 1)) fputs("a lane is not in its own mask\n", stderr), abort();
  Word offer = 0;
  memcpy(&offer, &value, sizeof value);
  return wait(AT_COLLECTIVE, mask, offer);
}

template <class T> static T shuffle(unsigned mask, T value, int lane) {
  memcpy(&value, &collect(mask, value).seen[lane], sizeof value);
  return value;
}

template <class T, class Combine> static T fold(unsigned mask, T value, T total, Combine combine) {
  Fiber& me = collect(mask, value);
  for (int lane = 0; lane < 32; ++lane)
    if (me.present >> lane & 1) total = combine(total, (T)me.seen[lane], lane);
  return total;
}

// Completes the collective that `thread` waits at, if every living lane of its mask is there.
static void complete_collective(unsigned thread) {
  Fiber* warp = fibers + (thread & ~31u);
  unsigned mask = fibers[thread].mask, present = 0;
  Word offers[32];
  for (unsigned lane = 0; lane < 32; ++lane) {
    offers[lane] = 0xdeadbeefdeadbeef;
    if (!(mask >> lane & 1) || (thread & ~31u) + lane >= blockDim.x || warp[lane].state == DONE) continue;
    if (warp[lane].state != AT_COLLECTIVE || warp[lane].mask != mask) return;
    present |= 1u << lane, offers[lane] = warp[lane].offer;
  }
  for (unsigned lane = 0; lane < 32; ++lane)
    if (present >> lane & 1) {
      memcpy(warp[lane].seen, offers, sizeof offers);
      warp[lane].present = present, warp[lane].state = READY;
    }
}

static void fiber_loop() {
  for (;;) entry(), wait(DONE, 0, 0);
}

// Odd blocks run their threads from last to first, so that a missing barrier shows.
static void run_block() {
  unsigned count = blockDim.x;
  for (unsigned t = 0; t < count; ++t) fibers[t].state = READY;
  for (;;) {
    unsigned ran = 0, at_barrier = 0, done = 0, votes = 0;
    for (unsigned turn = 0; turn < count; ++turn) {
      unsigned t = threadIdx.x = blockIdx.x % 2 ? count - 1 - turn : turn;
      if (fibers[t].state == AT_COLLECTIVE) complete_collective(t);
      if (fibers[t].state == READY) ++ran, swapcontext(&scheduler, &fibers[t].context);
      if (fibers[t].state == AT_BARRIER) ++at_barrier, votes += fibers[t].offer;
      done += fibers[t].state == DONE;
    }
    if (done == count) return;
    if (done + at_barrier == count) {
      barrier_votes = votes;
      for (unsigned t = 0; t < count; ++t)
        if (fibers[t].state == AT_BARRIER) fibers[t].state = READY;
    } else if (!ran) {
      fputs("threads wait at different barriers or collectives\n", stderr), abort();
    }
  }
}

template <class... Parameter, size_t... At>
static void call(void (*kernel)(Parameter...), void** arguments, std::index_sequence<At...>) {
  kernel(*(Parameter*)arguments[At]...);
}

template <class... Parameter>
static void launch(void (*kernel)(Parameter...), unsigned grid, unsigned block, unsigned bytes, void** arguments) {
  static void (*chosen)(Parameter...);
  static void** given;
  chosen = kernel, given = arguments;
  entry = [] { call(chosen, given, std::index_sequence_for<Parameter...>()); };
  static unsigned made;
  if (!stacks) stacks = (char*)malloc(1024 * STACK_BYTES);
  for (; made < block; ++made) {
    ucontext_t* context = &fibers[made].context;
    getcontext(context);
    context->uc_stack.ss_sp = stacks + made * STACK_BYTES;
    context->uc_stack.ss_size = STACK_BYTES;
    makecontext(context, fiber_loop, 0);
  }
  gridDim.x = grid, blockDim.x = block;
  for (blockIdx.x = 0; blockIdx.x < grid; ++blockIdx.x) memset(shared, 0xa5, bytes), run_block();
}
}  // namespace emulator

#define EMULATE(name, ...)                                                                           \
  extern "C" void kernel_##name(long long items, __VA_ARGS__);                                       \
  extern "C" void emulate_kernel_##name(unsigned grid, unsigned block, unsigned bytes, void** given) { \
    emulator::launch(kernel_##name, grid, block, bytes, given);                                      \
  }

inline int __syncthreads_count(int vote) { return emulator::wait(emulator::AT_BARRIER, 0, vote != 0), emulator::barrier_votes; }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
inline int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }
inline void __syncthreads() { __syncthreads_count(0); }
inline void __syncwarp(unsigned mask = ~0u) { emulator::collect(mask, 0); }
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __nanosleep(unsigned) { emulator::wait(emulator::READY, 0, 0); }
inline unsigned __activemask() { return 1u << threadIdx.x % 32; }

template <class T> T __shfl_sync(unsigned mask, T value, int from, int width = 32) {
  return emulator::shuffle(mask, value, (threadIdx.x % 32 & -width) | (from & (width - 1)));
}
template <class T> T __shfl_up_sync(unsigned mask, T value, int by, int width = 32) {
  int lane = threadIdx.x % 32;
  return emulator::shuffle(mask, value, lane % width >= by ? lane - by : lane);
}
template <class T> T __shfl_down_sync(unsigned mask, T value, int by, int width = 32) {
  int lane = threadIdx.x % 32;
  return emulator::shuffle(mask, value, lane % width + by < width ? lane + by : lane);
}
template <class T> T __shfl_xor_sync(unsigned mask, T value, int by, int = 32) {
  return emulator::shuffle(mask, value, threadIdx.x % 32 ^ by);
}
#define FOLD(value, start, step) emulator::fold(mask, value, start, [&](auto total, auto seen, int lane) { return step; })
inline unsigned __ballot_sync(unsigned mask, int vote) { return FOLD(vote ? 1u : 0u, 0u, total | seen << lane); }
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
template <class T> unsigned __match_any_sync(unsigned mask, T value) {
  return FOLD((emulator::Word)value, 0ull, total | (emulator::Word)(seen == (emulator::Word)value) << lane);
}
#undef FOLD

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(unsigned x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(unsigned long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(unsigned x) { return __builtin_ffs(x); }
inline int __ffsll(unsigned long long x) { return __builtin_ffsll(x); }
inline unsigned long long __brevll(unsigned long long x) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; ++bit) reversed |= (x >> bit & 1) << (63 - bit);
  return reversed;
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) { return ((emulator::Word)high << 32 | low) >> by % 32; }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) { return ((emulator::Word)high << 32 | low) << by % 32 >> 32; }
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned picks) {
  unsigned out = 0;
  for (int at = 0; at < 4; ++at) out |= (((emulator::Word)high << 32 | low) >> 8 * (picks >> 4 * at & 7) & 255) << 8 * at;
  return out;
}
template <class T> T __ldg(const T* at) { return *at; }

#define ATOMIC(name, result) template <class T> T name(T* at, decltype(+T()) value) { T old = *at; *at = result; return old; }
ATOMIC(atomicAdd, old + value)
ATOMIC(atomicExch, value)
ATOMIC(atomicMin, value < old ? value : old)
ATOMIC(atomicMax, value > old ? value : old)
ATOMIC(atomicOr, old | value)
ATOMIC(atomicAnd, old & value)
ATOMIC(atomicXor, old ^ value)
#undef ATOMIC
template <class T> T atomicCAS(T* at, T expected, T value) { return *at == expected ? atomicExch(at, value) : *at; }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline unsigned __vadd2(unsigned a, unsigned b) { return ((a + b) & 0xffff) | ((a >> 16) + (b >> 16)) << 16; }
inline unsigned __vsub2(unsigned a, unsigned b) { return ((a - b) & 0xffff) | ((a >> 16) - (b >> 16)) << 16; }
