"""Made the files beside it, with the library of commit 473321d on PYTHONPATH.

They stand for what users have on disk, so they are never made again. A later version of a format
gets a folder of its own.
"""

import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from geneloom.abundance import table
from geneloom.index import index_file
from geneloom.kernels import Hardware
from guards.studies import Draws, from_a_table, write_fasta

HERE = Path(__file__).parent.resolve()
draw, hardware = Draws(5), Hardware("cpu")
genes = {"first": draw.bases(200), "second": draw.bases(150), "third": draw.bases(120)}
genes["second"] = genes["second"][:140] + "NNN" + genes["second"][143:]
reads = {
    "gut": [genes["first"][:100]] * 2 + [genes["first"][50:150], genes["third"], draw.bases(100)],
    "skin": [genes["second"][:110]] * 4,
}


def run(words):
    subprocess.run([sys.executable, "-m", "geneloom", "run", *words.split()], check=True)


with tempfile.TemporaryDirectory(prefix="study") as folder, chdir(folder):
    write_fasta(Path("genes.fa"), genes)
    for name, listed in reads.items():
        records = (f"@r{n}\n{bases}\n+\n{'I' * len(bases)}\n" for n, bases in enumerate(listed))
        Path(f"{name}.fq").write_text("".join(records))
    Path("samples.tsv").write_text("sample\tfq1\ngut\tgut.fq\nskin\tskin.fq\n")
    run("--samples samples.tsv --catalogue genes.fa --out shotgun --device cpu")
    run("--samples samples.tsv --study amplicon --until catalogue --out amplicon --device cpu")
    run(" ".join(map(str, from_a_table(Path()))) + " --out table --device cpu")
    index_file("genes.fa", HERE / "two_shards.index", hardware, shard_bases=300)

    counts = sorted(Path("shotgun/batches/0001/counts").glob("*.counts"))
    table.MOST_DENSE_CELLS = 0
    table.write_tables("genes.fa", counts, "sparse", hardware.host)
    shutil.copytree("sparse", HERE / "sparse")
    for file in (
        *("genes.fa", *counts, "shotgun/batches/0001/members.json"),
        *("table/network/network.json", "amplicon/batches/0001/uniques/gut.uniques"),
    ):
        shutil.copy(file, HERE)
    record = Path("shotgun/run.json").read_text()
    (HERE / "run.json").write_text(record.replace(folder, "/study"))
