import pytest
import yaml

from geneloom.bundle import ROOT
from geneloom.cli import main
from geneloom.errors import InputError
from geneloom.study.config import EXAMPLE, read_config, schema
from geneloom.study.reference import key_tables, schema_text
from runs import run


def test_shotgun_clusters_at_coverage_09_unless_told():
    assert read_config({"cluster": {"identity": 0.9}}).sections["cluster"]["coverage"] == 0.9


def test_the_example_config_states_the_defaults():
    example = yaml.safe_load((ROOT / "config/config.yaml").read_text())
    assert read_config(example) == read_config(EXAMPLE)


@pytest.mark.parametrize("own", [{"table": "t.tsv"}, {"study": "amplicon", "samples": "s.tsv"}])
def test_the_examples_files_give_way_to_the_users(own):
    assert read_config(EXAMPLE, own) == read_config(own)


def test_a_config_as_typed_equals_a_clean_one():
    clean = {
        "device": "gpu",
        "genes": ["a.fa"],
        "samples": "s.tsv",
        "batch_size": 8,
        "bam": True,
        "cluster": {"coverage": 1.0},
        "network": {"alpha": 0.001, "covariates": ["day"]},
    }
    typed = {
        "Device": "GPU ",
        "genes": "a.fa",
        "samples": "s.tsv",
        "batch-size": "8",
        "bam": "Yes",
        "table": "",
        "align": None,
        "CLUSTER": {"Coverage": 1},
        "network": {"alpha": "1e-3", "covariates": "day", "max_level": None},
    }
    assert repr(read_config({"device": "cpu"}, typed)) == repr(read_config(clean))


def test_every_fault_is_named_at_once():
    config = {
        "identity": 0.9,
        "device": "tpu",
        "cluster": {"identity": 95, "coverge": 1},
        "network": {"alpha": "0,01", "leave_out": [7]},
        "align": "fast",
    }
    with pytest.raises(InputError) as error:
        read_config(config)
    assert sorted(str(error.value).splitlines()[1:]) == [
        "  align is 'fast', but must be a section of keys and values",
        "  cluster.coverge is not a key; did you mean cluster.coverage?",
        "  cluster.identity is 95.0, but must be at most 1",
        "  device is 'tpu', but must be one of auto, gpu, cpu",
        "  identity is not a key; did you mean cluster.identity?",
        "  network.alpha is '0,01', but must be a number, with a point for decimals",
        "  network.leave_out is 7, but must be text: put it in quotes",
    ]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"genes": "a", "contigs": "b", "samples": "s"}, "genes and contigs are each a place"),
        ({"table": "t", "annotations": "a", "sum_by": "KO"}, "a run's own tables"),
        ({"table": "t", "taxonomy": "r"}, "for a table, give annotations"),
        ({"genes": "a"}, "give samples"),
        ({"study": "amplicon"}, "needs samples"),
        ({"study": "amplicon", "samples": "s", "genes": "a"}, "belong to a shotgun study"),
        ({"table": "t", "until": "index"}, "needs until: network"),
        ({"amplicon": {"primers": ["ACGT"]}}, "amplicon: the primer 'ACGT' has 4 bases"),
        ({"network": {"alpha": "nan"}}, "alpha must be from"),
    ],
)
def test_contradictions(config, cause):
    with pytest.raises(InputError, match=cause):
        read_config(config)


def test_a_config_file_saved_on_windows(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr("geneloom.cli.run.launch", lambda config, *_: seen.append(config))
    text = "Table: t.tsv\r\n\r\nnetwork:\r\n  leave_out: [007, no]\r\n  alpha: 0.5\r\n"
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "c.yaml").write_bytes(text.encode(encoding))
        main(["run", "--config", str(tmp_path / "c.yaml"), "--set", "network.alpha=1e-3"])
    assert seen == 2 * [{"table": "t.tsv", "network": {"leave_out": ["007", "no"], "alpha": 0.001}}]


def test_the_schema_and_the_manual_follow_the_options():
    """`python -m geneloom.study.reference` rewrites both."""
    stored = (ROOT / "workflow/schemas/config.schema.yaml").read_text()
    assert stored == schema_text()
    assert yaml.safe_load(stored) == schema()
    assert (ROOT / "docs/configuration.md").read_text().endswith(key_tables())


def test_a_tilde_is_the_home_folder_or_alone_no_value(monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    top = read_config({"genes": "~/g.fa", "samples": "~/s.tsv", "out": "~/out", "host": "~"}).top
    assert (top.genes, top.samples) == (("/home/me/g.fa",), "/home/me/s.tsv")
    assert (top.out, top.host) == ("/home/me/out", None)


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("network:\n  alpha: 0.1\nnetwork:\n  fdr: 0\n", [], "line 3: network is there twice"),
        ("samples: s.tsv\n", ["--primers", "ACGTACGTACGTACGT"], "add --study amplicon"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(tmp_path, text, flags, cause):
    (tmp_path / "c.yaml").write_text(text)
    assert cause in run("--config", "c.yaml", *flags, cwd=tmp_path, succeeds=False)
