from geneloom.study.logs import messages
from geneloom.study.terminal import StageDisplay

PRINTED = """\
job        count
index          1
align          2
total          3
Select jobs to execute...
localrule index:
Finished jobid: 2 (Rule: index)
rule align:
geneloom: S1: 1,000 input, 900 counted
geneloom: warning: S1 is empty
rule align:
Finished jobid: 3 (Rule: align)
"""


def test_each_stage_is_shown_once_and_the_bookkeeping_never(capsys):
    display = StageDisplay(lambda: {"index": "Build the catalogue's FM index.", "align": "Align."})
    for line in PRINTED.splitlines():
        display.read(line)
    first, second = capsys.readouterr().err.splitlines()
    assert first == "[1/2] index: build the catalogue's FM index"
    assert second.startswith("[2/2] align: ") and second.endswith("(2 jobs)")


def test_each_warning_is_given_once(tmp_path):
    (tmp_path / "logs/align").mkdir(parents=True)
    for batch in ("0001", "0002"):
        text = f"geneloom: warning: odd\n  reads\ngeneloom: done\ngeneloom: warning: {batch}\n"
        (tmp_path / f"logs/align/{batch}.log").write_text(text)
    assert messages(sorted(tmp_path.glob("logs/*/*.log"))) == ["odd\n  reads", "0001", "0002"]
