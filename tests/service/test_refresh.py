"""What a failed build leads to. The builder runs in a thread here, so that it can be made to fail."""

import threading
from contextlib import suppress
from multiprocessing import Pipe
from types import SimpleNamespace

import pytest

from tests.service.running import eventually
from wosr_kg.service import building
from wosr_kg.service.refresh import Refresher


def in_a_thread(main, *arguments):
    def run():
        with suppress(EOFError):
            main(theirs, *arguments)

    ours, theirs = Pipe()
    threading.Thread(target=run, daemon=True).start()
    return SimpleNamespace(connection=ours, process=SimpleNamespace(pid=0, is_alive=lambda: True, kill=list))


@pytest.mark.parametrize(
    ("fault", "message", "is_retried"),
    [(ValueError("too many values"), "ValueError: too many values", False), (MemoryError(), "memory", True)],
)
def test_a_crash_is_named_and_retried_only_if_it_may_pass(
    tmp_path, taxonomy, monkeypatch, caplog, fault, message, is_retried
):
    def crash(builder):
        raise fault

    (life := tmp_path / "life.ttl").write_text(taxonomy + ":tom wosr:annotatedWith :Cat .")
    monkeypatch.setattr(building, "Child", in_a_thread)
    monkeypatch.setattr(building.ServedIndex, "warm", lambda served: None)
    monkeypatch.setattr("wosr_kg.search.index.ranking.Ranker.prepare", lambda ranker: None)
    monkeypatch.setattr("wosr_kg.service.refresh._FIRST_PAUSE", 0.001)
    refresher, checks = Refresher([str(life)], {}, 0), set()
    monkeypatch.setattr(building.IndexBuilder, "build", crash)
    life.write_text(taxonomy)
    refresher.start(0.01)
    try:
        eventually(lambda: checks.add(refresher.checked_at) or len(checks) > 6)
    finally:
        refresher.close()
    assert (refresher.source, refresher.failures > 1) == ("unreadable", is_retried)
    assert message in caplog.text
    assert ("memory" in caplog.text) == is_retried
