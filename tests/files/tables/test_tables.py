import bz2
import csv
import gzip
import io
import lzma
import os
import random
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from xopen import xopen

from wosr_kg import progress
from wosr_kg.errors import SourceError
from wosr_kg.files import streams
from wosr_kg.files.formats import holds_annotations
from wosr_kg.files.streams import open_text
from wosr_kg.files.tables import delimited
from wosr_kg.files.tables.cells import parse_number
from wosr_kg.files.tables.header import Columns
from wosr_kg.files.tables.table_rows import read_rows, read_table
from wosr_kg.settings import Settings

CLEAN = "resource,concept\nr1,Cat\nr2,Dog\n"
ROWS = [("r1", "Cat"), ("r2", "Dog")]


def numbered(path, optional=(), **options):
    rows = read_rows(path, ["resource", "concept"], optional, **options)
    return [(line, *row.values()) for line, row in rows]


def rows(path, optional=(), **options):
    return [row[1:] for row in numbered(path, optional, **options)]


def test_tables_are_known_by_suffix(write):
    def is_table(name):
        return holds_annotations(write(name, CLEAN), Settings())

    assert all(map(is_table, ["a.csv", "a.TSV.GZ", "a.b.xlsx", "a.ods", "a.txt.xz", "a.csv.zst"]))
    assert not any(map(is_table, ["a.ttl", "a.obo.gz", "csv", "a.gz"]))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";"),
        "sep=|\n" + CLEAN.replace(",", "|"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        'My "pets, 2024\n# resource; concept\n\n' + CLEAN,
        ",,,\n,resource,,concept,\n,r1,,Cat,\n,,,,\n,r2,,Dog,\n \n",
        " Resource , CONCEPT\xa0\n r1 ,\tCat\nr2,  Dog  \n",
        '"resource","concept"\n"r1", "Cat" \n"r2","Dog"\n',
        "concept,notes,resource\nCat,,r1\nDog,x,r2\n",
        'resource,concept,"long\ntitle"\nr1,Cat\nr2,Dog,x,,\n',
        "\ufeffresource,concept\nr1,Cat\n\ufeffResource,Concept\nr2,Dog\n",
        *(CLEAN.encode(encoding) for encoding in ["utf-16", "utf-16-le", "utf-16-be", "utf-32"]),
        *(module.compress(CLEAN.encode()) for module in [bz2, lzma]),
        pytest.param(gzip.compress(CLEAN.encode()), id="gzip"),
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_rows(write, content):
    assert rows(write("table.xls", content)) == ROWS


@pytest.mark.parametrize(
    ("encoding", "concept"),
    [
        ("utf-8", "é"),
        ("utf-8", "猫 🐈"),
        ("utf-8", "HLA+ABCDEFGH-x ~{ab~}"),
        ("cp1252", "Crème brûlée"),
        ("cp1252", "São Paulo"),
        ("cp1250", "Zażółć gęślą jaźń"),
        ("cp1251", "Домашняя кошка"),
        ("shift_jis", "これは日本の猫の写真です"),
    ],
)
@pytest.mark.parametrize("rows_before", [0, 30_000])
def test_encodings_are_recognised_however_late_they_show(write, encoding, concept, rows_before):
    text = CLEAN + "r3,Oak\n" * rows_before + f"r4,{concept}\n"
    assert rows(write("t.csv", text.encode(encoding)))[-1] == ("r4", concept)


def test_a_first_accent_across_two_blocks_is_still_utf8(write):
    start = (CLEAN + "r3,").ljust(streams.BLOCK_SIZE - 1, "x")
    assert rows(write("t.csv", start + "猫\n"))[-1][1].endswith("x猫")


def test_rows_keep_their_lines_and_short_ones_are_padded(write):
    path = write("t.csv", 'Title\nresource,concept,label\nr1,Cat,"a, ""b""\nc"\n\nr2\n,,only\n')
    assert numbered(path, ["label", "frequency"]) == [
        (3, "r1", "Cat", 'a, "b"\nc'),
        (6, "r2", "", ""),
        (7, "", "", "only"),
    ]


def test_stray_quotes_between_tabs_are_characters(write):
    path = write("t.tsv", 'resource\tconcept\nr1\t"Big" cat\nr2\t"Open\nr3\t5" nail\nr4\t"Quoted"\n')
    assert [concept for _, concept in rows(path)] == ['"Big" cat', '"Open', '5" nail', "Quoted"]


def test_columns_can_have_other_titles(write):
    path = write("t.csv", "DiseaseID,resource,concept\nd1,other,Cat\n")
    assert rows(path, renamed={"resource": "diseaseid", "request": "unused"}) == [("d1", "Cat")]
    with pytest.raises(SourceError, match="no column called 'Name'"):
        rows(path, ["label"], renamed={"label": "Name"})


def test_a_single_column_may_hold_commas_and_its_own_title(write):
    path = write("t.txt", "term\nsalt, sea\nterm\n")
    assert [row["term"] for _, row in read_rows(path, ["term"])] == ["salt, sea", "term"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (
            "# note\nid;concept\nr1;Cat\n",
            r"no column called 'resource'; found 'id', 'concept'.*--column NAME=TITLE",
        ),
        ("resource,concept,Concept\n", "line 1: two columns are called 'concept'"),
        (CLEAN + 'r3,"Oak\nr4,Fern\n', "line 4: a quote .* never closed"),
        (CLEAN + 'r3,"Oak\nr4,"Fern"\n', "line 4: a quote .* never closed"),
        (CLEAN + 'r3,"Oak\nr4,Fern\nr5,5"\n', "line 4: .* look like rows"),
        ('resource\tconcept\nr1\t"Oak\nr2\t5"\n', "line 2: .* look like rows"),
        (CLEAN + "r3,Oak, red\n", "line 4: 3 cells, but the header has 2"),
        ("resource,concept\n1,r1,Cat\n2,r2,Dog\n", "line 2: 3 cells"),
        (CLEAN + "concept,resource\nOak,r3\n", "line 4: a second header"),
        pytest.param(CLEAN + "r3,Oak\n" * 30_000 + "\0" * 9, "line 30004: a zero byte", id="zeros"),
        pytest.param(
            (CLEAN + "r3,Chêne\n" * 3000).encode() + b"r4,Ch\xeane\n",
            "line 3004: this is not UTF-8",
            id="mixed",
        ),
        pytest.param(gzip.compress(CLEAN.encode())[:-9], "cut short", id="cut"),
        pytest.param(gzip.compress(CLEAN.encode())[:-8] + bytes(8), "damaged", id="checksum"),
        (b"PK\x03\x04 and no more", "as a workbook"),
    ],
)
def test_what_is_broken_or_ambiguous_is_refused(write, content, message):
    with pytest.raises(SourceError, match=rf"t\.csv.*{message}"):
        rows(write("t.csv", content))


@pytest.mark.parametrize("read", [rows, open_text])
def test_a_missing_file_is_named(tmp_path, read):
    with pytest.raises(SourceError, match=r"gone\.csv: No such file"):
        read(tmp_path / "gone.csv")


def test_zstandard_is_read(tmp_path):
    with xopen(tmp_path / "t.csv.zst", "w", threads=0) as file:
        file.write(CLEAN)
    assert rows(tmp_path / "t.csv.zst") == ROWS


def test_a_pipe_is_read():
    reader, writer = os.pipe()
    with os.fdopen(writer, "wb") as pipe:
        pipe.write(gzip.compress(CLEAN.encode()))
    with os.fdopen(reader, "rb"):
        assert rows(Path(f"/dev/fd/{reader}")) == ROWS


def test_files_open_decompressed_and_decoded(write):
    content = "crème\r\nbrûlée".encode("utf-16")
    path = write("t.gz", gzip.compress(content))
    with open_text(path) as text:
        assert list(text) == ["crème\n", "brûlée\n"]


def test_reading_reports_its_progress(write):
    done = []

    @contextmanager
    def display(description, total):
        done[:] = [description, total]
        yield done.append

    with progress.shown_by(display):
        rows(write("t.csv", CLEAN))
    assert done == ["Reading t.csv", len(CLEAN), len(CLEAN)]


def test_a_workbook_gives_every_sheet_that_has_the_header(xlsx):
    first = {"A1": "resource", "B1": "concept", "A2": "r1", "B2": "Cat"}
    second = {
        "A1": "More",
        "A2": "label",
        "B2": "Concept",
        "C2": "resource",
        "A3": "Rex",
        "B3": "Dog",
        "C3": "r2",
    }
    assert numbered(xlsx(first, {"A1": "Read me"}, second), ["label"]) == [
        (2, "r1", "Cat"),
        (3, "r2", "Dog", "Rex"),
    ]


def test_a_sheet_is_read_as_it_shows(xlsx):
    table = {"B2": "Pets", "B4": "Resource", "C4": "concept", "B5": 12, "C5": " Cat", "C6": 0.5, "E6": "note"}
    table |= {"B8": "r3", "C8": "#N/A"}
    path = xlsx({"A1": "Read me"}, {}, table, after='<mergeCells><mergeCell ref="B5:B6"/></mergeCells>')
    assert numbered(path) == [(5, "12", "Cat"), (6, "12", "0.5"), (8, "r3", "#N/A")]


def test_a_workbook_without_the_header_says_what_it_has(xlsx):
    with pytest.raises(SourceError, match="no column called 'concept'; found 'resource', 'tag'"):
        rows(xlsx({"A1": "resource", "B1": "tag"}))


def test_an_opendocument_workbook_is_read(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    table = "".join(
        f"<table:table-row>{''.join(map(cell.format, line.split(',')))}</table:table-row>"
        for line in CLEAN.split()
    )
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f'<table:table table:name="S">{table}</table:table>')
    assert rows(tmp_path / "t.ods") == ROWS


@pytest.mark.parametrize("seed", range(int(os.environ.get("WOSR_FUZZ", 1)) * 10))
def test_whatever_the_csv_module_writes_comes_back_across_blocks(write, monkeypatch, seed):
    monkeypatch.setattr(streams, "BLOCK_SIZE", 48)
    monkeypatch.setattr(delimited, "CHUNK_ROWS", 3)
    rng = random.Random(seed)
    separator = rng.choice(",;\t")
    pieces = ["a", "b", "é", " ", '"', "word", "word", "word"]

    def cell():
        # Line breaks and separators in one row could look like more rows, which is refused.
        return "".join(rng.choices([*pieces, special], k=rng.randrange(4)))

    table = []
    for number in range(200):
        special = rng.choice(["\n", separator, "c", "c"])
        table.append((f"r{number}", cell(), cell()))
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(
        [("resource", "concept", "label"), *table]
    )
    lines = [2]
    for row in table:
        lines.append(lines[-1] + 1 + "".join(row).count("\n"))
    expected = [(line, *map(str.strip, row)) for line, row in zip(lines, table, strict=False)]
    assert numbered(write("t.csv", text.getvalue()), ["label"]) == expected


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("0.5", 0.5),
        (" 0,5", 0.5),
        ("0,125", 0.125),
        ("12,5 %", 0.125),
        ("3 / 4", 0.75),
        ("-1e-2", -0.01),
        (".5", 0.5),
    ],
)
def test_numbers_are_read_as_people_write_them(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize(
    "text", ["", "nan", "inf", "1e999", "1/0", "1_0", "1,234", "1/1,000", "1.2.3", "3/7/2024"]
)
def test_what_is_not_clearly_a_number_is_refused(text):
    with pytest.raises(ValueError, match=repr(text)):
        parse_number(text)


def test_the_hpo_annotations_stream_in_chunks(data):
    chunks = list(
        read_table(data / "hpo" / "annotations.tsv.gz", Columns(["resource", "concept"], ["frequency"]))
    )
    assert [line for chunk in chunks for line in chunk.lines] == list(range(2, 139_031))
    assert len({resource for chunk in chunks for resource in chunk.columns["resource"]}) == 8352
    assert max(len(chunk.lines) for chunk in chunks) < 10_000
