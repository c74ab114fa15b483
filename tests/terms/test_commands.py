import json
import subprocess
import sys
from pathlib import Path

import pytest

from wosr_kg import cli

SHOP = ("-s", "example:clothing")


@pytest.fixture
def wosr(capsys, monkeypatch, tmp_path):
    """Runs the command in an empty folder, and gives its output and its messages."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["wosr", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        output = capsys.readouterr()
        assert stop.value.code == status, output.err
        return output

    return run


@pytest.mark.parametrize("in_store", [False, True])
def test_a_failing_request_succeeds_once_a_proposal_is_applied(wosr, notes, in_store):
    shop = ("-s", "store") if in_store else SHOP
    if in_store:
        wosr("load", "store", "example:clothing")
    request = ("anorak", "Cotton", "--format", "json")
    assert "unknown concept 'anorak'" in wosr("search", *shop, *request, status=1).err

    wosr("terms", "index", notes, "-o", "corpus")
    wosr("terms", "propose", *shop, "--corpus", "corpus", "-o", "review.tsv")
    table = Path("review.tsv")
    table.write_text(
        table.read_text().replace("\n\tanorak\tconcept\tJacket", "\nyes\tanorak\tconcept\tJacket")
    )
    applied = wosr("terms", "apply", *shop, table, *(["--write"] if in_store else ["-o", "new.owl"])).out

    best = json.loads(wosr("search", *shop, *([] if in_store else ["-s", "new.owl"]), *request).out)[
        "results"
    ][0]
    assert best["label"] == "R2"  # the cotton jacket
    assert {match["requested"]: match["lub"].rpartition("#")[2] for match in best["matches"]}[
        "urn:wosr:term:anorak"
    ] == "Jacket"
    if in_store:
        wosr("drop", "store", applied.split()[-1])
        wosr("search", *shop, *request, status=1)


def test_search_with_a_corpus_says_what_it_substituted(wosr, corpus_folder):
    output = wosr("search", *SHOP, "--corpus", corpus_folder, "bomber jacket", "Cotton", "--format", "json")
    answer = json.loads(output.out)
    assert (answer["results"][0]["label"], answer["notices"][0]["code"]) == ("R2", "substituted")
    assert "'bomber jacket' is not in the ontology, so 'Jacket' was taken for it" in output.err


def test_find_in_each_format(wosr, corpus_folder):
    asked = (
        "terms",
        "find",
        "--corpus",
        corpus_folder,
        "--relation",
        "hypernym",
        "--top",
        1,
        "kilt",
        "zebra",
    )
    answer = json.loads(wosr(*asked, "--format", "json").out)
    (result,) = answer["results"]
    assert list(result) == ["term", "rank", "related", "score", "evidence"]
    assert (result["term"], result["rank"], result["related"]) == ("kilt", 1, "skirt")
    assert answer["notices"][0]["examples"] == ["zebra"]
    assert wosr(*asked).out.splitlines()[1].split()[:3] == ["kilt", "1", "skirt"]
    for option in (["--explain"], ["--format", "tsv"]):
        assert result["evidence"]["snippet"] in wosr(*asked, *option).out


def test_learn_from_an_ontology_then_evaluate_with_a_plot(wosr, corpus_folder):
    Path("a.obo").write_text(
        "format-version: 1.2\n\n[Term]\nid: X:1\nname: jacket\n\n[Term]\nid: X:2\nname: parka\nis_a: X:1\n"
    )
    learned = wosr("terms", "learn", "--corpus", corpus_folder, "-s", "a.obo", "-o", "model")
    assert "X is a long Y" in learned.out
    assert "keeps the shipped ranker" in learned.err
    Path("pairs.csv").write_text("term,relation,related\nparka,hypernym,jacket\nkilt,hypernym,skirt\n")
    asked = ("terms", "evaluate", "--corpus", corpus_folder, "--pairs", "pairs.csv", "--model", "model")
    results = json.loads(wosr(*asked, "--format", "json", "--plot", "curves.png").out)["results"]
    precision = {it["ranking"]: it["precision"]["5"] for it in results}
    assert (len(precision), precision["learned"], precision["tf"]) == (10, 0.2, 0.1)
    assert Path("curves.png").read_bytes().startswith(b"\x89PNG")
    assert len(wosr(*asked).out.splitlines()) == 11


def test_the_sources_of_a_settings_file_give_way_to_named_files(wosr, notes):
    Path("wosr.toml").write_text('source = "absent.ttl"')
    assert "Indexed 23 passages" in wosr("terms", "index", notes, "-o", "corpus").out
    assert "absent.ttl" in wosr("terms", "index", "-o", "corpus", status=1).err


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("find --relation antonym cat", 2, "choose from synonym, hypernym, hyponym"),
        ("find --relation synonym --rank best cat", 2, "choose from learned, pf"),
        ("find --relation synonym --top 0 cat", 2, "at least 1"),
        ("find --relation synonym ?!", 2, "holds no word"),
        ("find --relation synonym --model absent cat", 1, "cannot read absent"),
        ("learn -o model", 2, "either from --pairs"),
        ("learn -s example:clothing -o absent/model", 1, "its folder does not exist"),
        ("evaluate --pairs p.tsv --plot a.bmp", 2, ".png"),
        ("propose -s example:clothing -o a.xlsx", 2, ".tsv"),
    ],
)
def test_wrong_usage_names_its_cause(wosr, corpus_folder, arguments, status, message):
    assert message in wosr("terms", *arguments.split(), "--corpus", corpus_folder, status=status).err


def test_the_commands_import_nothing_heavy_and_a_missing_extra_is_explained():
    script = """
import sys
from wosr_kg import cli
assert not {"numpy", "scipy", "tantivy"} & sys.modules.keys()
sys.modules["tantivy"] = None
sys.argv = ["wosr", "search", "-s", "example:clothing", "--corpus", "c", "cat"]
cli.main()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert 'pip install ".[terms]"' in done.stderr
