// What a gene's header says of it, and its protein. For the host only.
#include "../kernels/bases.cuh"
#include "names.cuh"

// A genetic code has an amino acid, or '*', for each codon: 16 * first + 4 * second + third base.
// From STARTS on, the same for a first codon. A code that is not offered is all 0.
constexpr i32 CODONS = 64, STARTS = CODONS, CODE_BYTES = 2 * CODONS, TGA = 3 * 16 + 2 * 4;
constexpr i32 BACTERIAL = 11, MYCOPLASMA = 4;  // they differ only in TGA: a stop, or tryptophan
constexpr i32 UNKNOWN = -1, LEFT = 2, RIGHT = 1;

struct Codes {
  const u8* tables;
  i32 size;
  i32 usual;  // for a gene whose header names none
  bool may_infer;

  INLINE bool has(i64 code) const { return code >= 0 && code < size && tables[code * CODE_BYTES]; }
};

// As Prodigal gives it: "ID # 23 # 379 # -1 # partial=01". Without that, `strand` is 0.
struct Facts {
  i64 start;
  i64 end;
  i32 strand;
  i32 partial;  // LEFT and RIGHT on the contig, or UNKNOWN
  i32 code;
  i32 inner_tgas;  // if the code was inferred from them

  INLINE bool lacks_stop() const {
    return partial != UNKNOWN && (partial & (strand < 0 ? LEFT : RIGHT));
  }
  INLINE bool lacks_start() const {
    return partial != UNKNOWN && (partial & (strand < 0 ? RIGHT : LEFT));
  }
};
EXPORT_SIZE(Facts)

struct Cursor {
  const u8* at;
  const u8* end;

  template <i32 SIZE> INLINE bool take(const char (&text)[SIZE]) {
    if (end - at < SIZE - 1 || __builtin_memcmp(at, text, SIZE - 1) != 0) return false;
    at += SIZE - 1;
    return true;
  }
  template <i32 SIZE> INLINE bool take_next(const char (&text)[SIZE]) {
    for (; at < end; ++at)
      if (take(text)) return true;
    return false;
  }
  // -1 if there is none. Digits past the 18th are left.
  INLINE i64 number() {
    const u8* first = at;
    i64 value = 0;
    for (; at < end && at < first + 18 && is_digit(*at); ++at) value = 10 * value + (*at - '0');
    return at > first ? value : -1;
  }
};

INLINE Facts placed(Cursor text) {
  Facts nowhere{0, 0, 0, UNKNOWN, 0, 0};
  i64 start = text.take(" # ") ? text.number() : -1;
  i64 end = text.take(" # ") ? text.number() : -1;
  i32 strand = text.take(" # 1") ? 1 : text.take(" # -1") ? -1 : 0;
  if (start < 0 || end < 0 || !strand) return nowhere;
  i64 digits = text.take_next("partial=") ? text.number() : -1;
  bool valid = digits == 0 || digits == 1 || digits == 10 || digits == 11;
  i32 partial = valid ? (i32)(digits / 10 * LEFT + digits % 10 * RIGHT) : UNKNOWN;
  return {start, end, strand, partial, 0, 0};
}

// As base_code, but so high for an unknown base that its codon's number is CODONS or more.
struct BaseValues {
  u8 of[256];

  BaseValues() noexcept {
    for (u32 letter = 0; letter < 256; ++letter)
      of[letter] = base_code(letter) == BASE_N ? CODONS : base_code(letter);
  }
};
static const BaseValues BASE_VALUES;

struct Gene {
  const u8* letters;
  const u8* table;
  i64 length;  // of the protein, which has no last stop

  INLINE Gene(const Strings& genes, i64 number, const Codes& codes, const Facts& facts)
      : letters(genes.begin(number)),
        table(codes.tables + (i64)facts.code * CODE_BYTES),
        length(genes.length(number) / 3) {
    if (length && amino_acid(length - 1) == '*') --length;
  }
  INLINE i32 codon(i64 place) const {
    const u8* at = letters + 3 * place;
    return 16 * BASE_VALUES.of[at[0]] + 4 * BASE_VALUES.of[at[1]] + BASE_VALUES.of[at[2]];
  }
  INLINE u8 amino_acid(i64 place, i32 half = 0) const {
    i32 found = codon(place);
    return found < CODONS ? table[half + found] : 'X';
  }
};

// A gene's inner stops by code 11, if all of them are TGA and it does not end in TGA; or else 0.
INLINE i32 tgas_read_through(const Gene& gene, i64 codons, const Facts& facts) {
  i32 stops = 0;
  for (i64 place = 0; place < gene.length; ++place) {
    if (gene.amino_acid(place) != '*') continue;
    if (gene.codon(place) != TGA) return 0;
    ++stops;
  }
  return stops && (gene.codon(codons - 1) != TGA || facts.lacks_stop()) ? stops : 0;
}

// What the headers say. A gene whose header names no code gets 4 where its codons ask for that.
KERNEL(read_facts, Strings ids, Strings headers, Strings genes, Codes codes, Facts* facts) {
  FOR_EACH(i) {
    Cursor text{headers.begin(i) + ids.length(i), headers.begin(i + 1)};
    Facts& found = facts[i] = placed(text);
    i64 code = text.take_next("transl_table=") ? text.number() : -1;
    found.code = codes.has(code) ? (i32)code : codes.usual;
    if (!codes.may_infer || codes.has(code) || codes.usual != BACTERIAL) continue;
    i32 tgas = tgas_read_through({genes, i, codes, found}, genes.length(i) / 3, found);
    // As NCBI marks a selenocysteine: [transl_except=(pos:418..420,aa:Sec)]
    if (tgas && !Cursor{headers.begin(i), headers.begin(i + 1)}.take_next("aa:Sec"))
      found.code = MYCOPLASMA, found.inner_tgas = tgas;
  }
}

// Also counts each protein's inner stops, and the TGAs from which its code was inferred.
KERNEL(proteins, Strings ids, Strings genes, Codes codes, const Facts* facts, i32* stops, i32* tgas,
       Texts texts) {
  FOR_EACH(i)
    texts.make(i, [&](auto& out) {
      const Gene gene(genes, i, codes, facts[i]);
      out.add('>', StringAt{ids, i}, '\n');
      u32 first = out.size;
      out.run(gene.length, [=](i32 place) { return gene.amino_acid(place); });
      out.add('\n');
      if (!out.WRITES) return;
      u8* protein = out.start + first;
      if (gene.length && !facts[i].lacks_start()) protein[0] = gene.amino_acid(0, STARTS);
      stops[i] = 0, tgas[i] = facts[i].inner_tgas;
      if (!__builtin_memchr(protein, '*', gene.length)) return;
      for (i64 place = 0; place < gene.length; ++place) stops[i] += protein[place] == '*';
    });
}

// `contigs` are encoded like `ids`, and hold only where the header gives a place.
KERNEL(gene_lines, Strings ids, Strings contigs, Strings genes, const Facts* facts,
       const i64* cluster_sizes, Texts texts) {
  FOR_EACH(i)
    texts.make(i, [&](auto& out) {
      const Facts& gene = facts[i];
      out.add(StringAt{ids, i}, '\t');
      if (gene.strand) {
        out.add(StringAt{contigs, i}, '\t', gene.start, '\t', gene.end, '\t');
        out.add(gene.strand > 0 ? '+' : '-');
      } else {
        out.add("\t\t\t");
      }
      out.add('\t', genes.length(i), '\t');
      if (gene.partial != UNKNOWN)
        out.add(gene.partial & LEFT ? '1' : '0', gene.partial & RIGHT ? '1' : '0');
      out.add('\t', gene.code, '\t', cluster_sizes[i], '\n');
    });
}
