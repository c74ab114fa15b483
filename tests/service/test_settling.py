from itertools import count
from threading import Event

from wosr_kg.service.settling import Files, Settling


def test_it_waits_for_a_writer_that_reopens_its_file(tmp_path):
    (table := tmp_path / "table.tsv").write_text("x" * 100)
    served, rows = Files([table]), iter(range(60))
    table.write_text("")

    def append():
        with table.open("a") as file:
            file.write("x" * (next(rows, None) is not None))

    settling = Settling(served, 0.001, Event())
    files = settling.wait(append)
    assert (files.sizes, settling.held(files)) == ({table: 60}, True)
    table.write_text("x")
    assert not settling.held(files)


def test_a_store_that_never_rests_is_read_in_the_end():
    settling, checks = Settling(Files([]), 0.001, Event()), count()
    assert settling.held(settling.wait(checks.__next__))
