"""The published methods that the methods paragraph may cite."""

import re

# By the words with which the paragraph cites them.
REFERENCES = {
    "Aitchison, 1982": "Aitchison J (1982). The statistical analysis of compositional data. "
    "Journal of the Royal Statistical Society B 44:139-177.",
    "Aitchison and Ho, 1989": "Aitchison J, Ho CH (1989). The multivariate Poisson-log normal "
    "distribution. Biometrika 76:643-653.",
    "Benjamini and Hochberg, 1995": "Benjamini Y, Hochberg Y (1995). Controlling the false "
    "discovery rate: a practical and powerful approach to multiple testing. Journal of the Royal "
    "Statistical Society B 57:289-300.",
    "Bray and Curtis, 1957": "Bray JR, Curtis JT (1957). An ordination of the upland forest "
    "communities of southern Wisconsin. Ecological Monographs 27:325-349.",
    "Colombo and Maathuis, 2014": "Colombo D, Maathuis MH (2014). Order-independent "
    "constraint-based causal structure learning. Journal of Machine Learning Research 15.",
    "Davis et al., 2018": "Davis NM, Proctor DM, Holmes SP, Relman DA, Callahan BJ (2018). Simple "
    "statistical identification and removal of contaminant sequences in marker-gene and "
    "metagenomics data. Microbiome 6:226.",
    "Duffield et al., 2007": "Duffield N, Lund C, Thorup M (2007). Priority sampling for "
    "estimation of arbitrary subset sums. Journal of the ACM 54:32.",
    "Edgar, 2013": "Edgar RC (2013). UPARSE: highly accurate OTU sequences from microbial amplicon "
    "reads. Nature Methods 10:996-998.",
    "Edgar, 2016a": "Edgar RC (2016a). UNOISE2: improved error-correction for Illumina 16S and "
    "ITS amplicon sequencing. bioRxiv 081257.",
    "Edgar, 2016b": "Edgar RC (2016b). SINTAX: a simple non-Bayesian taxonomy classifier for 16S "
    "and ITS sequences. bioRxiv 074161.",
    "Edgar and Flyvbjerg, 2015": "Edgar RC, Flyvbjerg H (2015). Error filtering, pair assembly "
    "and error correction for next-generation sequencing reads. Bioinformatics 31:3476-3482.",
    "Edgar et al., 2011": "Edgar RC, Haas BJ, Clemente JC, Quince C, Knight R (2011). UCHIME "
    "improves sensitivity and speed of chimera detection. Bioinformatics 27:2194-2200.",
    "Ferragina and Manzini, 2000": "Ferragina P, Manzini G (2000). Opportunistic data structures "
    "with applications. 41st Annual Symposium on Foundations of Computer Science, 390-398.",
    "Fruchterman and Reingold, 1991": "Fruchterman TMJ, Reingold EM (1991). Graph drawing by "
    "force-directed placement. Software: Practice and Experience 21:1129-1164.",
    "Gower, 1966": "Gower JC (1966). Some distance properties of latent root and vector methods "
    "used in multivariate analysis. Biometrika 53:325-338.",
    "Hurlbert, 1971": "Hurlbert SH (1971). The nonconcept of species diversity: a critique and "
    "alternative parameters. Ecology 52:577-586.",
    "Hyatt et al., 2010": "Hyatt D, Chen GL, LoCascio PF, Land ML, Larimer FW, Hauser LJ (2010). "
    "Prodigal: prokaryotic gene recognition and translation initiation site identification. BMC "
    "Bioinformatics 11:119.",
    "Larralde, 2022": "Larralde M (2022). Pyrodigal: Python bindings and interface to Prodigal, "
    "an efficient method for gene prediction in prokaryotes. Journal of Open Source Software "
    "7:4296.",
    "Li and Godzik, 2006": "Li W, Godzik A (2006). Cd-hit: a fast program for clustering and "
    "comparing large sets of protein or nucleotide sequences. Bioinformatics 22:1658-1659.",
    "Mölder et al., 2021": "Mölder F, Jablonski KP, Letcher B, et al. (2021). Sustainable data "
    "analysis with Snakemake. F1000Research 10:33.",
    "Myers, 1986": "Myers EW (1986). An O(ND) difference algorithm and its variations. "
    "Algorithmica 1:251-266.",
    "Nielsen et al., 2014": "Nielsen HB, Almeida M, Juncker AS, et al. (2014). Identification and "
    "assembly of genomes and genetic elements in complex metagenomic samples without using "
    "reference genomes. Nature Biotechnology 32:822-828.",
    "Shaw and Yu, 2023": "Shaw J, Yu YW (2023). Fast and robust metagenomic sequence comparison "
    "through sparse chaining with skani. Nature Methods 20:1661-1665.",
    "Tackmann et al., 2019": "Tackmann J, Matias Rodrigues JF, von Mering C (2019). Rapid "
    "inference of direct interactions in large-scale ecological networks from heterogeneous "
    "microbial sequencing data. Cell Systems 9:286-296.",
}
# Methods that network.json names without their source.
SOURCES = {
    "by co-abundance|co-abundance groups": "Nielsen et al., 2014",
    "Poisson log-normal model": "Aitchison and Ho, 1989",
    "into centred log-ratios": "Aitchison, 1982",
    "Benjamini-Hochberg procedure": "Benjamini and Hochberg, 1995",
}


def with_citations(text: str) -> str:
    """Each method is cited where it is first named."""
    for words, source in SOURCES.items():
        if source not in text:
            text = re.sub(words, rf"\g<0> ({source})", text, count=1)
    return text


def references_in(text: str) -> list[str]:
    return [reference for cited, reference in REFERENCES.items() if f"{cited})" in text]
