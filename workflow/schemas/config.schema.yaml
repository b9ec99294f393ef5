# Written by `python -m geneloom.study.reference` from the options' classes.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
properties:
  study:
    description: the kind of reads
    type: string
    enum:
    - shotgun
    - amplicon
    default: shotgun
  samples:
    description: the sample sheet; a column `assembly` may stand for contigs
    type: string
  genes:
    description: FASTA files of genes to cluster (shotgun)
    type: array
    items:
      type: string
    default: []
  contigs:
    description: FASTA files of contigs to call genes in (shotgun)
    type: array
    items:
      type: string
    default: []
  genomes:
    description: folders or files of bins or genomes, to dereplicate and count reads on
    type: array
    items:
      type: string
    default: []
  quality:
    description: CheckM's or CheckM2's table of those genomes
    type: string
  catalogue:
    description: a finished catalogue, to count reads on as it is
    type: string
  table:
    description: a finished abundance table, to start at the network
    type: string
  further_tables:
    description: more tables of the same samples, to join the network
    type: array
    items:
      type: string
    default: []
  host:
    description: a FASTA file of host or PhiX sequences whose reads are removed
    type: string
  metadata:
    description: 'a table of facts about samples; default: the sample sheet'
    type: string
  groups:
    description: a table of each feature's group; the groups become the nodes
    type: string
  annotations:
    description: a table of facts about features, for the nodes and for sum_by
    type: string
  taxonomy:
    description: 'a reference to name by: for amplicons, sequences with lineages; for shotgun reads,
      a folder of genomes and their lineages'
    type: array
    items:
      type: string
    default: []
  sum_by:
    description: columns of the annotations to sum the tables by
    type: array
    items:
      type: string
    default: []
  co_abundance:
    description: 'make nodes of co-abundant genes; default: for shotgun reads with no groups or genomes'
    type: boolean
  bam:
    description: keep each sample's alignments (shotgun)
    type: boolean
    default: false
  until:
    description: the last stage to run
    type: string
    enum:
    - catalogue
    - index
    - abundance
    - network
    - report
    default: report
  out:
    description: the folder of results
    type: string
    default: results
  batch_size:
    description: 'new samples to a job; default: 32, or 500 of amplicons'
    type: integer
    minimum: 1
    maximum: 10000
  device:
    description: auto takes the GPU if one works
    type: string
    enum:
    - auto
    - gpu
    - cpu
    default: auto
  threads:
    description: the most threads of one job
    type: integer
    minimum: 1
    maximum: 4096
    default: 16
  memory_mb:
    description: 'the device''s memory budget; default: most of its memory'
    type: integer
    minimum: 1
  coding:
    type: object
    additionalProperties: false
    properties:
      min_gene_length:
        description: the fewest bases of a called gene, with its stop codon
        type: integer
        minimum: 30
        maximum: 100000
        default: 100
      genetic_code:
        description: NCBI's translation table for given genes; with 11, those that read through TGA
          get 4
        type: integer
        default: 11
  cluster:
    type: object
    additionalProperties: false
    properties:
      identity:
        description: the least identity, 1 - edits / the shorter sequence's length; below 0.8 only if
          seeded
        type: number
        minimum: 0.7
        maximum: 1
        default: 0.95
      coverage:
        description: the least share of the shorter sequence that must align; below 1, one end may be
          clipped
        type: number
        minimum: 0.01
        maximum: 1
        default: 0.9
      strand:
        description: the strands that are compared
        type: string
        enum:
        - both
        - forward
        default: both
      seeded:
        description: 'align only pairs that share a spaced seed: far faster at an identity of 0.9 or
          less, but may miss a match'
        type: boolean
        default: false
      order:
        description: take the longest first, or the most abundant first by ;size=N in the header
        type: string
        enum:
        - length
        - abundance
        default: length
      prefix_collisions:
        description: put its file's name before an id that several input files use, instead of stopping
        type: boolean
        default: false
  dereplicate:
    type: object
    additionalProperties: false
    properties:
      ani:
        description: the least average nucleotide identity between a genome and its representative
        type: number
        minimum: 0.85
        maximum: 1
        default: 0.95
  reads:
    type: object
    additionalProperties: false
    properties:
      trim:
        description: cut adapters, all that follows them, and poly-G tails off the reads
        type: boolean
        default: true
      adapters:
        description: 3' adapters, or their names in resources/; by default TruSeq's, Nextera's and MGI's
        type: array
        items:
          type: string
        default:
        - AGATCGGAAGAGCACACGTC
        - AGATCGGAAGAGCGTCGTGT
        - CTGTCTCTTATACACATCT
        - AAGTCGGAGGCCAAGCGGTC
        - AAGTCGGATCGTAGCCATGT
      adapter_error_rate:
        description: edits allowed per matched base of an adapter
        type: number
        minimum: 0
        maximum: 0.3
        default: 0.1
      adapter_overlap:
        description: fewest bases of an adapter that are cut off a read's end
        type: integer
        minimum: 1
        maximum: 64
        default: 7
      poly_g:
        description: cut off a tail of this many G or more; 0 keeps it
        type: integer
        minimum: 0
        maximum: 10000
        default: 10
      keep_failed:
        description: count reads that the instrument's filter marked as failed
        type: boolean
        default: false
      min_trimmed_length:
        description: drop a read that trimming leaves shorter
        type: integer
        minimum: 0
        default: 20
      phred64:
        description: qualities are Phred+64 (Illumina 1.3 to 1.7); by default, if the first ones say
          so
        type: boolean
      interleaved:
        description: a lone file holds both mates in turn; by default, if its first names say so
        type: boolean
  align:
    type: object
    additionalProperties: false
    properties:
      end_to_end:
        description: align whole reads with the fewest edits, as bwa aln does, instead of clipping
        type: boolean
        default: false
      max_edits:
        description: 'end to end: the most edits in a read; default: by the missed fraction'
        type: integer
        minimum: 0
        maximum: 31
      missed_fraction:
        description: 'end to end: the share of reads with 2% errors that may have too many edits'
        type: number
        minimum: 0.0001
        maximum: 0.99
        default: 0.04
      min_score:
        description: 'with clipping: the least score of an alignment'
        type: integer
        minimum: 20
        maximum: 1000
        default: 30
  count:
    type: object
    additionalProperties: false
    properties:
      min_identity:
        description: the least identity of a counted read; in a study of genomes, 0.93
        type: number
        minimum: 0
        maximum: 1
        default: 0.95
      min_aligned:
        description: the fewest aligned bases of a counted read
        type: integer
        minimum: 0
        maximum: 1000
        default: 45
      min_aligned_fraction:
        description: the least share of a counted read's bases that are aligned
        type: number
        minimum: 0
        maximum: 1
        default: 0.0
      per_mate:
        description: count each mate on its own, rather than each fragment once
        type: boolean
        default: false
      ties:
        description: a read that fits several sequences is shared by their unique counts, shared evenly,
          or left out
        type: string
        enum:
        - proportional
        - even
        - unique
        default: proportional
  sam:
    type: object
    additionalProperties: false
    properties:
      eqx:
        description: write = and X in each CIGAR, rather than M
        type: boolean
        default: false
      sort:
        description: sort by position, and index a BAM file
        type: boolean
        default: true
      platform:
        description: the read group's platform
        type: string
        enum:
        - illumina
        - dnbseq
        - element
        - iontorrent
        - singular
        - ultima
        default: illumina
  amplicon:
    type: object
    additionalProperties: false
    properties:
      primers:
        description: 'the forward and the reverse primer, by letters or name, with commas in a pool;
          none cuts nothing (default: those found in the reads)'
        type: array
        items:
          type: string
        default: []
      primer_error_rate:
        description: 'edits allowed per base of a primer (default: 0.1, or 0.2 in long reads)'
        type: number
        minimum: 0
        maximum: 0.25
      keep_without_primers:
        description: keep reads in which the primers are not found
        type: boolean
        default: false
      min_overlap:
        description: bases by which mates must overlap
        type: integer
        minimum: 8
        maximum: 1000
        default: 10
      max_differences:
        description: 'the filter''s most differences in an overlap (default: 10, or more in a poor sample)'
        type: integer
        minimum: 0
        maximum: 1000
      truncate_fq1:
        description: before merging, cut the reads of fq1 to this many bases after their primer
        type: integer
        minimum: 32
        maximum: 10000
      truncate_fq2:
        description: likewise for fq2
        type: integer
        minimum: 32
        maximum: 10000
      truncate:
        description: cut merged or single reads to this length, and drop shorter ones
        type: integer
        minimum: 32
        maximum: 10000
      max_expected_errors:
        description: 'the filter''s most expected errors (default: 1, or more in a poor sample)'
        type: number
        minimum: 0
        maximum: 10000
      min_amplicon_length:
        description: 'shortest merged or single read kept (default: 50 to 100, by sample)'
        type: integer
        minimum: 32
        maximum: 10000
      max_amplicon_length:
        description: longest merged or single read kept
        type: integer
        minimum: 32
        maximum: 10000
        default: 10000
      method:
        description: cluster into OTUs, or denoise to sequence variants
        type: string
        enum:
        - otus
        - unoise
        default: otus
      otu_identity:
        description: identity at which reads are clustered and counted
        type: number
        minimum: 0.8
        maximum: 1
        default: 0.97
      min_abundance:
        description: 'reads, over all samples, that a sequence needs to enter the catalogue (default:
          2 for otus, 8 for unoise)'
        type: integer
        minimum: 1
      unoise_alpha:
        description: alpha of the UNOISE rule
        type: number
        minimum: 0.5
        maximum: 20
        default: 2.0
      keep_chimeras:
        description: do not look for chimeras
        type: boolean
        default: false
      chimera_ratio:
        description: how many times as abundant as a chimera its parents are
        type: number
        minimum: 1.1
        maximum: 1000
        default: 2.0
      ids:
        description: name features by abundance (OTU1, ASV1), or by their sequence's MD5 as QIIME 2
          does
        type: string
        enum:
        - numbered
        - md5
        default: numbered
  classify:
    type: object
    additionalProperties: false
    properties:
      min_confidence:
        description: share of the bootstraps that must agree on a taxon to name it
        type: number
        minimum: 0
        maximum: 1
        default: 0.8
  abundance:
    type: object
    additionalProperties: false
    properties:
      richness_depth:
        description: 'the counts at which richness is compared; default: the smallest sample''s, failed
          ones aside'
        type: integer
        minimum: 1
  network:
    type: object
    additionalProperties: false
    properties:
      alpha:
        description: an edge goes when a test's p is above this
        type: number
        minimum: 1.0e-300
        maximum: 1
        default: 0.01
      fdr:
        description: the Benjamini-Hochberg rate that decides level 0; with 0, alpha decides it
        type: number
        minimum: 0
        maximum: 1
        default: 0.05
      max_level:
        description: 'the largest set to condition on; default: no limit, or with the latent transform
          2, 3 from 400 samples, and 4 from 800'
        type: integer
        minimum: 0
      max_tests:
        description: stop the search, with the graph so far, before this many tests
        type: integer
        minimum: 0
        maximum: 1152921504606846976
        default: 300000000000
      group_column:
        description: 'the column of groups, in the groups file (default: found there) or else in the
          table'
        type: string
      min_group_size:
        description: leave out co-abundance groups of fewer genes
        type: integer
        minimum: 1
        default: 3
      min_species_size:
        description: leave out species with less than this share of the typical one's genes
        type: number
        minimum: 0
        maximum: 1
        default: 0.05
      min_certainty:
        description: a gene joins a species at this posterior probability or more
        type: number
        minimum: 0.5
        maximum: 1
        default: 0.9
      exclude_taxa:
        description: leave out features with one of these names in their lineage; an empty list keeps
          all
        type: array
        items:
          type: string
        default:
        - Chloroplast
        - Mitochondria
      lineage_column:
        description: 'the column of lineages, in the annotations or the table; default: found by its
          title'
        type: string
      blanks:
        description: the blanks, as COLUMN=VALUE of the metadata, or none; auto reads control or sample_type
        type: string
        default: auto
      samples_in_rows:
        description: the table has a row for each sample, not a column
        type: boolean
        default: false
      layout:
        description: the program that wrote the table; general assumes none, and plain also keeps summary
          rows
        type: string
        enum:
        - auto
        - mothur-shared
        - mothur-count
        - mothur-taxonomy
        - featurecounts
        - metabat
        - kaiju
        - sylph
        - singlem
        - singlem-otus
        - picrust2
        - picrust2-wide
        - taxpasta-long
        - long
        - bracken
        - kraken
        - taxpasta
        - ranked
        - squeezemeta
        - coverm
        - humann
        - motus
        - metaphlan
        - emu
        - qiime-barplot
        - dada2
        - otus-in-columns
        - qiime-collapsed
        - htseq
        - pcl
        - flashweave
        - general
        - plain
        default: auto
      measure:
        description: 'which of a table''s several measures to take; default: the usual one of its layout'
        type: string
      rank:
        description: 'make the features taxa of this rank: a table''s rows of that rank, or sums by
          lineage'
        type: string
        enum:
        - domain
        - kingdom
        - phylum
        - class
        - order
        - family
        - genus
        - species
        - strain
      plain:
        description: 'use the table as given: no filter, transform or correction'
        type: boolean
        default: false
      min_depth:
        description: 'leave out samples whose total is under this; default: a tenth to a quarter of
          the median'
        type: number
        minimum: 0
      min_prevalence:
        description: drop features seen in less than this share of samples
        type: number
        minimum: 0
        maximum: 1
        default: 0.1
      min_present:
        description: drop features seen in fewer samples than this
        type: integer
        minimum: 0
        default: 10
      transform:
        description: latent allows for counting noise; auto is latent, or clr with a pseudocount or
          for shares with no zero
        type: string
        enum:
        - auto
        - latent
        - clr
        - adaptive-clr
        - log
        - none
        default: auto
      pseudocount:
        description: 'added before the logarithm; default: 1 for counts, else each sample''s least value'
        type: number
        minimum: 1.0e-300
        maximum: 1.0e+300
      regress_depth:
        description: regress out each sample's mean log count, unless features are few
        type: boolean
        default: true
      covariates:
        description: 'metadata columns to adjust for: labels are strata, and numbers are regressed out'
        type: array
        items:
          type: string
        default: []
      metadata_nodes:
        description: metadata columns to make nodes of
        type: array
        items:
          type: string
        default: []
      no_adjust:
        description: metadata columns never to adjust for unasked; all turns off every automatic adjustment
        type: array
        items:
          type: string
        default: []
      compare:
        description: 'a metadata column: test whether each edge differs between its groups'
        type: string
      categorical:
        description: those of these columns whose numbers are labels
        type: array
        items:
          type: string
        default: []
      leave_out:
        description: samples to leave out, each a sample's name or COLUMN=VALUE,VALUE of the metadata
        type: array
        items:
          type: string
        default: []
      copy_correlation:
        description: features with |r| above this become one node; 1 merges none
        type: number
        minimum: 0.5
        maximum: 1
        default: 0.999
      confident_q:
        description: an edge is confident if its weakest test's q-value is at most this
        type: number
        minimum: 0
        maximum: 1
        default: 0.075
      separating_sets:
        description: also write the set that removed each edge after level 0
        type: boolean
        default: false
  demo:
    type: object
    additionalProperties: false
    properties:
      seed:
        description: decides everything that is simulated
        type: integer
        minimum: 0
        default: 1
      species:
        description: species to simulate
        type: integer
        minimum: 2
        maximum: 1000
        default: 40
      samples:
        description: samples to simulate
        type: integer
        minimum: 1
        maximum: 100000
        default: 160
      pairs:
        description: read pairs in a typical sample
        type: integer
        minimum: 1
        maximum: 10000000
        default: 6000
