import threading

from jtriage_web import scanning


def test_scans_go_in_order_of_arrival(monkeypatch):
    monkeypatch.setattr(scanning, "_LONGEST_WAIT_SECONDS", 600)
    order, threads = [], []

    def scan(number):
        with scanning.taking_turns():
            order.append(number)

    with scanning.taking_turns():
        for number in range(6):
            last = scanning._last_in_line[:]
            threads.append(threading.Thread(target=scan, args=(number,)))
            threads[-1].start()
            while scanning._last_in_line == last:
                threads[-1].join(0.001)
        assert order == []
    for thread in threads:
        thread.join()
    assert order == list(range(6))


def test_a_scan_that_never_ends_holds_up_no_other_for_ever(monkeypatch):
    monkeypatch.setattr(scanning, "_LONGEST_WAIT_SECONDS", 0.01)
    other = threading.Thread(target=scanning.taking_turns()(lambda: None), daemon=True)
    with scanning.taking_turns():
        other.start()
        other.join(120)
        assert not other.is_alive()
