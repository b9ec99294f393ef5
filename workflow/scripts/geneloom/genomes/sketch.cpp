// FASTA files to sketches, a thread for each file. One launch opens and reads many files, because
// Python's lock is busy meanwhile with opening the GPU.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "../formats/fastx/scanning.h"
#include "../kernels/strings.cuh"
#include "../sequence/planes.cuh"
#include "seeds.cuh"

constexpr u32 KMER_MASK = (1u << K) - 1, SALT = 0x2545f491, MULTIPLIER = 0x9e3779b1u << 2;
constexpr i32 WINDOW_KMERS = 16;
constexpr i32 WORDS = 64;  // of 32 bases, searched at once

// The first K bases of two bit planes.
INLINE u32 kmer(u32 low, u32 high) { return (low & KMER_MASK) | (high & KMER_MASK) << K; }

// The reverse complement of 32 bases: its low plane, and above that its high one.
INLINE u64 other_strand(u32 low, u32 high) { return reverse_bits(~((u64)low << 32 | high)); }

// One to one, in the upper 2K bits.
INLINE u32 hash_of(u32 kmer) { return (kmer ^ SALT) * MULTIPLIER; }

// Bit j says whether the K-mer at base j of these 32 is a seed. `other_` is their other strand.
INLINE u32 seeds_in_window(u32 low, u32 high, u32 other_low, u32 other_high) {
  u32 chosen = 0;
  UNROLL
  for (i32 j = 0; j < WINDOW_KMERS; ++j) {
    i32 back = 32 - K - j;
    u32 either = lesser(kmer(low >> j, high >> j), kmer(other_low >> back, other_high >> back));
    chosen |= hash_of(either) >> (32 - SAMPLING_BITS) ? 0 : 1u << j;
  }
  return chosen;
}

// `letters` is where the seed's first flank starts.
INLINE u64 seed_at(const u8* letters, u64 position) {
  constexpr i32 UNUSED = 32 - K - 2 * FLANK;
  Bases32 bases = pack_bases(letters, 32);
  u64 other = other_strand(bases.low, bases.high) >> UNUSED;
  u32 forward = kmer(bases.low >> FLANK, bases.high >> FLANK);
  u32 backward = kmer(other >> FLANK, other >> (32 + FLANK));
  bool reversed = backward < forward;
  auto flanks = [](u32 plane) {
    return (plane & low_bits(FLANK)) | (plane >> (K + FLANK) & low_bits(FLANK)) << FLANK;
  };
  // By a mask, since the compiler would branch on the strand, which cannot be predicted.
  u64 planes = (u64)bases.high << 32 | bases.low;
  planes ^= (planes ^ other) & -(u64)reversed;
  u64 key = hash_of(lesser(forward, backward)) >> 2;
  u64 place = (key << POSITION_BITS | (u16)position) << 1 | reversed;
  return place << FLANK_BITS | flanks(planes >> 32) << 2 * FLANK | flanks(planes);
}

// Adds the seeds of a stretch without N. It reads up to LOOKS_PAST letters after its end.
constexpr i32 LOOKS_PAST = 32 * WORDS + 64;
static void add_seeds(const u8* letters, i64 length, u64 position, std::vector<u64>& seeds) {
  i64 kmers = length - K - 2 * FLANK + 1;
  for (i64 done = 0; done < kmers; done += 32 * WORDS) {
    // Each step is a loop of its own, so that the compiler can do it in vectors.
    u32 low[WORDS + 1], high[WORDS + 1], other_low[WORDS + 1], other_high[WORDS + 1], chosen[WORDS];
    for (i32 w = 0; w <= WORDS; ++w) {
      Bases32 bases = pack_bases(letters + done + FLANK + 32 * w, 32);
      low[w] = bases.low, high[w] = bases.high;
    }
    for (i32 w = 0; w <= WORDS; ++w) {
      u64 both = other_strand(low[w], high[w]);
      other_low[w] = (u32)both, other_high[w] = both >> 32;
    }
    for (i32 w = 0; w < WORDS; ++w) {
      auto between = [](u32 first, u32 second) { return first >> 16 | second << 16; };
      u32 later = seeds_in_window(between(low[w], low[w + 1]), between(high[w], high[w + 1]),
                                  between(other_low[w + 1], other_low[w]),
                                  between(other_high[w + 1], other_high[w]));
      chosen[w] = seeds_in_window(low[w], high[w], other_low[w], other_high[w]) | later << 16;
    }
    // Listing two places for each 64 bases, wanted or not, spares branches that cannot be
    // predicted.
    u16 places[32 * WORDS + 2];
    i32 count = 0;
    for (i32 w = 0; w < WORDS; w += 2) {
      u64 bits = (u64)chosen[w + 1] << 32 | chosen[w];
      do {
        for (i32 twice = 0; twice < 2; ++twice) {
          places[count] = 32 * w + trailing_zeros(bits | 1ull << 63);
          count += bits != 0, bits &= bits - 1;
        }
      } while (bits);
    }
    for (i32 i = 0; i < count && done + places[i] < kmers; ++i) {
      u64 seed = seed_at(letters + done + places[i], position + done + places[i]);
      // A tandem repeat would otherwise give the same seed thousands of times.
      bool repeated = !seeds.empty() && key_of(seeds.back()) == key_of(seed);
      if (seed && !repeated) seeds.push_back(seed);
    }
  }
}

// A worker's memory, which it uses again for each file.
struct Scratch {
  std::vector<u8> text, letters;
  std::vector<i64> lengths;  // of the contigs
  std::vector<u64> seeds;
};

template <class T> INLINE T* room_for(std::vector<T>& vector, i64 size) {
  if ((i64)vector.size() < size) vector.resize(size + size / 2);
  return vector.data();
}

// False unless the file starts as FASTA does and has `size` bytes.
static bool read_fasta(const char* path, i64 size, u8* text) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  i64 done = read(file, text, lesser<i64>(size, 4096));
  for (i64 more = done; more > 0 && done < size && text[0] == '>'; done += more)
    more = read(file, text + done, size - done);
  close(file);
  return done == size && text[0] == '>';
}

// Fills `scratch.seeds` and `scratch.lengths` from a text that starts with a header. False at
// anything but headers, IUPAC letters and line ends: the general reader knows what to do with that.
static bool sketch_text(const u8* at, const u8* end, Scratch& scratch) {
  constexpr auto is_no_base = [](auto c) {
    auto small = c | 32;
    return (small != 'a') & (small != 'c') & (small != 'g') & ((small | 1) != 'u');
  };
  constexpr i64 STEP = 4 * sizeof(Bytes);  // more than a usual line, and copied whole
  u8* letters = room_for(scratch.letters, end - at + LOOKS_PAST);
  i64 held = 0;
  u64 position = 0;
  auto end_stretch = [&] {
    if (!held) return;
    add_seeds(letters, held, position, scratch.seeds);
    position += held + CONTIG_GAP, scratch.lengths.back() += held, held = 0;
  };
  scratch.seeds.clear(), scratch.lengths.clear();
  for (bool starts_line = true; at < end;) {
    i64 step = lesser<i64>(STEP, end - at), bases = find(at, at + step, is_no_base) - at;
    if (step == STEP)
      __builtin_memcpy(letters + held, at, STEP);
    else
      __builtin_memcpy(letters + held, at, step);
    held += bases, at += bases, starts_line &= !bases;
    if (bases == step) continue;
    u8 other = *at++;
    if (other == '>' && starts_line) {
      end_stretch();
      scratch.lengths.push_back(0);
      at = find(at, end, is_line_end);
    } else if (!is_line_end(other)) {
      if (!is_nucleotide(other)) return false;
      end_stretch();
      ++scratch.lengths.back();
    }
    starts_line = is_line_end(other);
  }
  end_stretch();
  return true;
}

// As in sketch.py.
enum Outcome : u8 { SKETCHED, NOT_PLAIN_FASTA, NO_ROOM };

// Genome i is the FASTA text at address `texts[i]` or, if that is 0, the file `paths[i]`.
struct Sources {
  Strings paths;  // each ends in a NUL
  const u64* texts;
  const i64* sizes;
};

struct Results {
  u64* seeds;
  i64 room;
  i64* used;  // of that room; genomes take their parts in no stated order
  i64* starts;
  i64* counts;
  i64* lengths;
  i64* n50;
  u8* outcomes;
};

static i64 n50_of(std::vector<i64>& lengths, i64 total) {
  std::sort(lengths.rbegin(), lengths.rend());
  i64 sum = 0;
  for (i64 length : lengths) {
    sum += length;
    if (2 * sum >= total) return length;
  }
  return 0;
}

static Outcome sketch_genome(Sources sources, i64 genome, Scratch& scratch, Results out) {
  i64 size = sources.sizes[genome];
  const u8* text = (const u8*)sources.texts[genome];  // NOLINT(performance-no-int-to-ptr)
  if (!text) {
    text = room_for(scratch.text, size + 1);
    const char* path = (const char*)sources.paths.begin(genome);
    if (!read_fasta(path, size, scratch.text.data())) return NOT_PLAIN_FASTA;
  }
  if (!size || *text != '>' || !sketch_text(text, text + size, scratch)) return NOT_PLAIN_FASTA;
  i64 length = std::accumulate(scratch.lengths.begin(), scratch.lengths.end(), 0ll);
  i64 count = scratch.seeds.size(), start = atomic_add(out.used, count);
  if (start + count > out.room) return NO_ROOM;
  std::copy(scratch.seeds.begin(), scratch.seeds.end(), out.seeds + start);
  out.starts[genome] = start, out.counts[genome] = count, out.lengths[genome] = length;
  out.n50[genome] = n50_of(scratch.lengths, length);
  return SKETCHED;
}

KERNEL(sketch, Sources sources, const i64* genomes, Results out) {
  Scratch scratch;
  FOR_EACH(i) out.outcomes[genomes[i]] = sketch_genome(sources, genomes[i], scratch, out);
}
