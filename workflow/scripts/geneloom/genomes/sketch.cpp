// FASTA files to sketches, a thread for each file. One launch opens and reads many files, because
// Python's lock is busy meanwhile with opening the GPU.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "../formats/fastx/fasta.cpp"  // NOLINT(bugprone-suspicious-include)
#include "../sequence/planes.cuh"
#include "seeds.cuh"

constexpr u32 KMER_MASK = (1u << K) - 1, SALT = 0x2545f491, MULTIPLIER = 0x9e3779b1u << 2;
constexpr i32 WINDOW_KMERS = 16, WINDOWS = 128;

// The first K bases of two bit planes.
INLINE u32 kmer(u32 low, u32 high) { return (low & KMER_MASK) | (high & KMER_MASK) << K; }

// One to one, in the upper 2K bits.
INLINE u32 hash_of(u32 kmer) { return (kmer ^ SALT) * MULTIPLIER; }

// Bit j says whether the K-mer at base j of these 32 is a seed.
INLINE u32 seeds_in_window(u32 low, u32 high) {
  u32 other_low = reverse_bits(~low), other_high = reverse_bits(~high), chosen = 0;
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
  Bases32 bases = pack_bases(letters, 32), other = bases.reversed().complemented();
  u32 forward = kmer(bases.low >> FLANK, bases.high >> FLANK);
  u32 backward = kmer(other.low >> (UNUSED + FLANK), other.high >> (UNUSED + FLANK));
  bool reversed = backward < forward;
  auto flanks = [](u32 plane) {
    return (plane & low_bits(FLANK)) | (plane >> (K + FLANK) & low_bits(FLANK)) << FLANK;
  };
  u32 low = reversed ? other.low >> UNUSED : bases.low;
  u32 high = reversed ? other.high >> UNUSED : bases.high;
  u64 key = hash_of(lesser(forward, backward)) >> 2;
  u64 place = (key << POSITION_BITS | (u16)position) << 1 | reversed;
  return place << FLANK_BITS | flanks(high) << 2 * FLANK | flanks(low);
}

// Adds the seeds of a stretch without N. It reads up to LOOKS_PAST letters after its end.
constexpr i32 LOOKS_PAST = WINDOWS * WINDOW_KMERS + 64;
static void add_seeds(const u8* letters, i64 length, u64 position, std::vector<u64>& seeds) {
  i64 kmers = length - K - 2 * FLANK + 1;
  for (i64 done = 0; done < kmers; done += WINDOWS * WINDOW_KMERS) {
    u32 low[WINDOWS], high[WINDOWS];
    u16 chosen[WINDOWS];
    Bases32 bases = pack_bases(letters + done + FLANK, 32);
    for (i32 w = 0; w < WINDOWS; w += 2) {
      Bases32 next = pack_bases(letters + done + FLANK + (w + 2) * WINDOW_KMERS, 32);
      Bases32 between = bases.joined(next, WINDOW_KMERS);
      low[w] = bases.low, low[w + 1] = between.low;
      high[w] = bases.high, high[w + 1] = between.high;
      bases = next;
    }
    for (i32 w = 0; w < WINDOWS; ++w) chosen[w] = seeds_in_window(low[w], high[w]);
    for (i32 w = 0; w < WINDOWS; w += 4) {
      u64 bits;
      __builtin_memcpy(&bits, chosen + w, sizeof bits);
      for (; bits; bits &= bits - 1) {
        i64 at = done + w * WINDOW_KMERS + trailing_zeros(bits);
        if (at >= kmers) return;
        u64 seed = seed_at(letters + at, position + at);
        // A tandem repeat would otherwise give the same seed thousands of times.
        bool repeated = !seeds.empty() && key_of(seeds.back()) == key_of(seed);
        if (seed && !repeated) seeds.push_back(seed);
      }
    }
  }
}

// A worker's memory, which it uses again for each file.
struct Scratch {
  std::vector<u8> text, headers, letters;
  std::vector<i64> header_offsets, letter_offsets, lengths;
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
  Block block{text, size, size, UNKNOWN};
  Tally none{0, 0, 0, -1, -1}, tally = parse<false>(block, 0, none, {});
  if (tally.bad_letter >= 0) return NOT_PLAIN_FASTA;
  Records records{room_for(scratch.headers, tally.header_bytes),
                  room_for(scratch.header_offsets, tally.records),
                  room_for(scratch.letters, tally.letters + LOOKS_PAST),
                  room_for(scratch.letter_offsets, tally.records + 1)};
  parse<true>(block, 0, none, records);
  records.letter_offsets[tally.records] = tally.letters;

  constexpr auto is_unknown = [](auto c) {
    auto small = c | 32;
    return (small != 'a') & (small != 'c') & (small != 'g') & ((small | 1) != 'u');
  };
  scratch.seeds.clear(), scratch.lengths.clear();
  u64 position = 0;
  for (i64 contig = 0; contig < tally.records; ++contig) {
    const u8* at = records.letters + records.letter_offsets[contig];
    const u8* end = records.letters + records.letter_offsets[contig + 1];
    scratch.lengths.push_back(end - at);
    while (at < end) {
      i64 known = find(at, end, is_unknown) - at;
      add_seeds(at, known, position, scratch.seeds);
      position += known ? known + CONTIG_GAP : 0;
      at += known + 1;
    }
  }
  i64 count = scratch.seeds.size(), start = atomic_add(out.used, count);
  if (start + count > out.room) return NO_ROOM;
  std::copy(scratch.seeds.begin(), scratch.seeds.end(), out.seeds + start);
  out.starts[genome] = start, out.counts[genome] = count, out.lengths[genome] = tally.letters;
  out.n50[genome] = n50_of(scratch.lengths, tally.letters);
  return SKETCHED;
}

KERNEL(sketch, Sources sources, const i64* genomes, Results out) {
  Scratch scratch;
  FOR_EACH(i) out.outcomes[genomes[i]] = sketch_genome(sources, genomes[i], scratch, out);
}
