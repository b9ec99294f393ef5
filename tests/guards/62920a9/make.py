"""Made the files beside it, with the library of commit 62920a9 on PYTHONPATH.

They stand for what users have on disk, so they are never made again.
"""

import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

from geneloom.abundance import table
from geneloom.amplicon.joining import join_table
from geneloom.formats.feature_ids import list_ids
from geneloom.kernels import Hardware

HERE, host = Path(__file__).parent.resolve(), Hardware("cpu").host
FIRST = HERE.with_name("473321d")
genes = dict(record.split() for record in (FIRST / "genes.fa").read_text().split(">")[1:])

(HERE / "study").mkdir()
with chdir(HERE / "study"):
    shutil.copy(FIRST / "genes.fa", "genes.fa")
    Path("gut.fq").write_text(f"@r\n{genes['first'][:100]}\n+\n{'I' * 100}\n")
    Path("samples.tsv").write_text("sample\tfq1\ngut\tgut.fq\n")
    words = "run --samples samples.tsv --genes genes.fa --until abundance --device cpu"
    subprocess.run([sys.executable, "-m", "geneloom", *words.split()], check=True)

    Path("otus.fa").write_text(f">OTU1\n{genes['first']}\n>OTU2\n{genes['third']}\n")
    Path("names.tsv").write_text("id\tgenus\nOTU1\tBlautia\nOTU2\tDorea\n")
    list_ids("otus.fa", "ids.tsv", host)
    join_table("names.tsv", "ids.tsv", "joined.tsv", HERE / "used_tables", host)

    # These hold times and paths, or only served above.
    for folder in (".snakemake", "logs", "benchmarks"):
        shutil.rmtree(Path("results", folder))
    for file in ("results/run.json", "otus.fa", "names.tsv", "ids.tsv", "joined.tsv"):
        Path(file).unlink()

table.MOST_DENSE_CELLS = 0
counts = [FIRST / "gut.counts", FIRST / "skin.counts"]
table.write_tables(FIRST / "genes.fa", counts, HERE / "sparse", host)
