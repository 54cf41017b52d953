"""The network code on real MicroPython, against the real host, over loopback."""

import hmac
import json
import os
import random
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from benchmarks.page_rig import Served
from dtnd.board import datagrams, errors, link, pairing
from dtnd.board.files import Files, escaped
from dtnd.board.link import Link
from dtnd.board.plotter import Plotter
from dtnd.drawing.model import Drawing
from dtnd.errors import CancelledError
from dtnd.planning.options import PlanOptions
from dtnd.planning.plan import plan
from dtnd.progress import Progress
from dtnd_firmware import protocol, seal
from support.board_fixtures import alone  # noqa: F401
from support.fake_board import path_bytes, run
from support.unix_board import KEY, MOST_BODY_BYTES, PASSWORD, SETTINGS, Air, UnixBoard, loopback

REEL = b"#dtnd %d reel 0 8"
STILL = [0, 0, 0, 0]


@pytest.fixture
def wall(micropython_unix, tmp_path):
    board = UnixBoard(micropython_unix, tmp_path / "board")
    yield board
    hidden = board.eval("errors")
    board.close()
    assert hidden == []


@pytest.fixture
def air(wall, alone, monkeypatch):  # noqa: F811
    relay = Air(wall)
    pairing.save("wall", pairing.Pairing(1, KEY, "01", "127.0.0.1"))
    monkeypatch.setattr(seal, "UDP_PORT", relay.port)
    monkeypatch.setattr(datagrams, "FIRST_RETRY_S", 0.03)
    monkeypatch.setattr(datagrams, "LATEST_RETRY_S", 0.06)
    monkeypatch.setattr(link, "SOONEST_POLL_S", 0.01)
    yield relay
    relay.close()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(datagrams, "FIRST_PATIENCE_S", 0.5)
    monkeypatch.setattr(datagrams, "PATIENCE_S", 0.5)


@pytest.fixture(scope="module")
def ring():
    turn = np.linspace(0, 2 * np.pi, 200)
    strokes = [radius * np.column_stack((np.cos(turn), np.sin(turn))) for radius in (6, 12)]
    return plan(Drawing.from_strokes(strokes), SETTINGS, PlanOptions(as_is=True))


class Client:
    """Speaks to the board as docs/wifi.md describes, with the standard library's HMAC."""

    def __init__(self, board):
        self._board, self._channel = board, loopback()
        self._channel.settimeout(20)

    def sealed(self, body, ticket=None, key=KEY, nonce=None):
        message = b"DTQ1" + (nonce or os.urandom(8)) + (ticket or self.ticket()) + body
        return message + hmac.digest(key, message, "sha256")[:16]

    def replies(self, *sent):
        """The bodies of the answers to these. A greeting behind them shows that no more come."""
        for datagram in (*sent, self.sealed(b"", bytes(16), nonce=b"greeting")):
            self._channel.sendto(datagram, self._board.address)
        bodies = []
        while True:
            reply = self._channel.recv(65536)
            assert reply[:4] + reply[-16:] == b"DTR1" + hmac.digest(KEY, reply[:-16], "sha256")[:16]
            if reply[4:12] == b"greeting":
                self._ticket = reply[12:28]
                return bodies
            bodies.append(reply[28:-16])

    def ticket(self):
        self.replies()
        return self._ticket

    def rest(self):
        while self._board.eval("app.is_busy()"):
            time.sleep(0.02)
        return self._board.motion()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._channel.close()


@pytest.fixture
def client(wall):
    with Client(wall) as client:
        yield client


def facts(*words):
    return json.loads(run(*words, "--json").stdout)


def test_the_commands_find_the_plotter_and_work_as_over_usb(wall, air, ring):
    Path("ring.path").write_bytes(ring.data)
    assert facts("status", "--port", "Wall")["state"] == "ready"
    assert facts("draw", "ring.path", "--port", "wifi://wall")["outcome"] == "finished"
    assert wall.read(protocol.PATH_FILE) == ring.data
    assert facts("pull")["bytes"] == len(wall.read(protocol.LOG_FILE))
    assert Path("draw.log").read_bytes() == wall.read(protocol.LOG_FILE)
    assert "error" not in facts("jog", "--left", "2")
    assert wall.motion()[:2] == [facts("status")["left_steps"], 0] != [0, 0]
    assert max(map(len, air.heard)) <= seal.MOST_BYTES
    assert "over Wi-Fi" in facts("flash", "--port", "wall")["error"]
    assert "No board found" in facts("flash")["error"]
    assert "It knows wall" in facts("status", "--port", "wifi://../other")["error"]


def test_the_page_finds_the_plotter(wall, air, tmp_path):
    program = f"""
from dtnd.board import datagrams, ports
from dtnd.cli.main import main
datagrams.BROADCAST, datagrams.seal.UDP_PORT = "127.0.0.1", {air.port}
datagrams.Datagrams._look_up = ports.board_ports = lambda *_: []
main()"""
    with Served(tmp_path, dtnd=(sys.executable, "-c", program)) as page:
        assert (page.status()["port"], page.status()["state"]) == ("wifi://wall", "ready")


def test_two_paired_plotters_must_be_told_apart(air):
    pairing.save("hall", pairing.Pairing(1, bytes(32), "02"))
    assert "wifi://hall, wifi://wall. Choose one with --port" in facts("stop")["error"]


@pytest.mark.parametrize("way", ["broadcast", "name"])
def test_a_plotter_with_a_new_address_is_found_and_remembered(air, monkeypatch, way):
    with loopback("127.0.0.2", air.port) as stranger:
        pairing.save("wall", pairing.Pairing(1, KEY, "01", "127.0.0.2"))
        names = {"wall.local": "127.0.0.1" if way == "name" else "127.0.0.2"}
        monkeypatch.setattr(datagrams.socket, "gethostbyname", names.get)
        monkeypatch.setattr(datagrams, "BROADCAST", "127.0.0.2" if way == "name" else "127.0.0.1")
        assert Link().ask(protocol.LISTEN, 0).state == "ready"
        assert b"listen" not in stranger.recv(2000)
    assert pairing.load("wall").address == "127.0.0.1"


def test_the_host_believes_no_forged_or_replayed_reply(air, impatient):
    Link().status()
    old = [datagram for datagram in air.heard if datagram.startswith(seal.REPLY)][-1]

    def impostor(request):
        air.hosts[old[4:12]] = air.hosts[request[4:12]]
        return [old, old[:4] + request[4:12] + old[12:], seal.REPLY + request[4:]]

    air.fate = impostor
    with pytest.raises(errors.UnreachableError, match="'wall' does not answer"):
        Link().status()


def test_a_wrong_key_a_changed_byte_or_an_oversized_request_moves_nothing(wall, client):
    good = client.sealed(REEL % 1)
    changed = [
        good[:at] + bytes([good[at] ^ 1 << at % 8]) + good[at + 1 :] for at in range(len(good))
    ]
    assert client.replies(*changed, good[:-1], good + b"\0", b"", REEL % 1 + b"\r") == []
    assert client.replies(client.sealed(REEL % 1, key=bytes(32))) == []
    for size in (MOST_BODY_BYTES + 1, 60_000):
        assert client.replies(client.sealed((REEL % 1).ljust(size))) == []
    assert client.rest() == STILL
    client.replies(client.sealed((REEL % 1).ljust(MOST_BODY_BYTES)))
    assert client.rest()[:2] == [8, 0]


def test_a_request_cannot_be_replayed_held_back_or_kept_for_another_boot(wall, client):
    used = client.sealed(REEL % 1)
    assert b" ok moving " in client.replies(used)[0]
    moved = client.rest()
    for number in range(2, 22):  # it is soon among those that the board no longer lists
        client.replies(client.sealed(b"#dtnd %d listen 0" % number))
        assert client.replies(used) == [b""]
    held = client.sealed(REEL % 30)
    wall.skip_ms(5100)
    assert client.replies(held) == [b""]
    held = client.sealed(REEL % 31)
    for skip_ms in (1 << 29, 1 << 29):  # the clock comes round to the same time
        wall.skip_ms(skip_ms)
        client.ticket()
    assert client.replies(held) == [b""]
    assert client.rest() == moved
    wall.power_cycle()
    wall.skip_ms(2000)
    kept = client.sealed(REEL % 32)
    wall.power_cycle()
    wall.skip_ms(4000)
    client.ticket()
    assert client.replies(kept, used) == [b"", b""]
    assert client.rest() == STILL


def test_a_reflected_reply_or_a_ticket_from_the_future_does_nothing(wall, client):
    sealer, ticket = seal.Seal(KEY), client.ticket()
    reflected = sealer.close(seal.REPLY, bytes(8), ticket, REEL % 1)
    assert client.replies(reflected) == []
    assert sealer.open(seal.REPLY, client.sealed(REEL % 2)) is None
    assert client.replies(client.sealed(REEL % 3, ticket[:-1] + b"\x01")) == [b""]
    assert client.rest() == STILL


def test_replays_push_out_no_ticket_and_two_hosts_share_the_board(wall, client):
    used = client.sealed(b"#dtnd 1 status")
    client.replies(used)
    first, second = client.sealed(b"#dtnd 2 status"), client.sealed(b"#dtnd 3 status")
    assert [bool(body) for body in client.replies(*[used] * 40, second, first)][-3:] == [0, 1, 1]


def test_no_request_reaches_the_secrets_or_the_repl(wall, client):
    before, data = wall.read(protocol.WIFI_FILE), escaped(b"{}").encode("latin-1")
    requests = [b"#dtnd 1 report radio", b"#dtnd 1 file list", b"\x03\x01print(1)\x04"]
    for name in (
        b"wifi.json",
        b"./wifi.json",
        b"wifi.json.new",
        b"draw.path/../wifi.json",
        b"main.py",
    ):
        verbs = (b"get %s 0 900", b"sum %s", b"remove %s", b"commit 1 %s 0", b"put %s 0 0 %%s")
        for verb in verbs:
            words = (verb % name).replace(b"%s", data)
            assert b" bad-request " in client.replies(client.sealed(b"#dtnd 2 file " + words))[0]
    said = b"".join(client.replies(client.sealed(request))[0] for request in requests)
    assert b"joined" in said
    assert not [secret for secret in (PASSWORD[:7], KEY.hex()[:8]) if secret.encode() in said]
    assert wall.read(protocol.WIFI_FILE) == before
    assert not wall.eval("app.link.interrupted")


@pytest.mark.parametrize("count", [400, pytest.param(10_000, marks=pytest.mark.long)])
def test_the_parser_survives_noise_with_the_key_and_without(wall, client, count):
    generator = random.Random(count)
    words = [
        *b"file get put sum list commit report radio status via listen draw.log draw.path".split(),
        *b"0 1 -1 : 3:abc 99999999999999999999999 1e9 0x1 \xff\xfe \0 #dtnd %s".split(),
    ]
    for number in range(count):
        line = b" ".join([b"#dtnd", b"%d" % number, *generator.choices(words, k=number % 9)])
        if number % 3 == 0:
            at = generator.randrange(len(line))
            line = line[:at] + generator.randbytes(generator.choice([1, 4, 1200])) + line[at + 1 :]
        noise = b"DTQ1"[: number % 5] + generator.randbytes(generator.choice([0, 39, 40, 41, 1396]))
        forged = client.sealed(REEL % number, generator.randbytes(16))
        ticket = client._ticket if number else None
        assert len(client.replies(noise, forged, client.sealed(line, ticket))) == 2
    assert client.rest() == STILL
    assert b" ok ready " in client.replies(client.sealed(b"#dtnd 1 status"))[0]


def test_the_board_joins_again_by_itself_even_in_a_drawing(wall, air, ring):
    assert wall.eval("network.joins") == [["attic", PASSWORD]]
    wall.eval("setattr(network, 'in_range', False), network.WLAN(0).disconnect()")
    for attempts in (2, 3):
        wall.skip_ms(21_000)
        assert len(wall.eval("network.joins")) == attempts
    plotter = Plotter()
    assert plotter.link.report(protocol.RADIO) == {"state": "no-network"}
    wall.eval("setattr(network, 'in_range', True), globals().update(SPEED=1)")
    plotter.start(ring)
    wall.skip_ms(21_000)
    assert wall.eval("[network.WLAN.is_joined, app.state]") == [True, "drawing"]


def test_a_drawing_and_its_watcher_outlast_an_outage(wall, air, ring, impatient):
    plotter = Plotter()
    plotter.start(ring)
    air.fate = lambda datagram: []
    watcher = threading.Thread(target=lambda: seen.append(plotter.watch()))
    seen = []
    watcher.start()
    with Client(wall) as client:
        assert client.rest()[:2] == [0, 0]
    time.sleep(0.6)
    air.fate = lambda datagram: [datagram]
    watcher.join()
    assert seen[0].outcome == "finished"


def test_a_move_whose_reply_was_lost_in_a_restart_is_not_made_again(wall, air):
    def restart_at_the_reply(datagram):
        if b" moving " not in datagram:
            return [datagram]
        with Client(wall) as client:
            client.rest()
        wall.power_cycle()
        return []

    air.fate = restart_at_the_reply
    with pytest.raises(errors.LostBoardError, match="has restarted"):
        Link().ask(protocol.REEL, 0, 8)
    assert (Link().status().steps, wall.motion()) == ((8, 0), STILL)


def test_an_upload_goes_on_where_a_power_cut_stopped_it(wall, air):
    data = path_bytes(random.Random(1).randbytes(60_000), SETTINGS)
    shares = []

    def cut_twice(stage, share):
        shares.append(share)
        if len(shares) in (20, 40):
            wall.power_cycle()

    Files(Link(), Progress(cut_twice)).write({protocol.PATH_FILE: data})
    assert wall.read(protocol.PATH_FILE) == data
    assert len(shares) < 1.1 * len(data) / 960


class Weather:
    """Breaks the connection at random moments, in one direction or both."""

    def __init__(self, seed):
        self._random = random.Random(seed)
        self.breaks = self._left = 0
        self._lost, self._late = (), []
        self.progress = Progress()

    def __call__(self, datagram):
        if not self._left and self._random.random() < 0.25:
            self.breaks, self._left = self.breaks + 1, self._random.randint(1, 4)
            kinds = [(seal.REQUEST,), (seal.REPLY,), (seal.REQUEST, seal.REPLY)]
            self._lost = self._random.choice(kinds)
            if self._random.random() < 0.15:
                self.progress.cancel()  # the program is ended, if it is in an upload
        if self._left and datagram.startswith(self._lost):
            self._left -= 1
            self._late += [datagram] * (self._random.random() < 0.3)
            return []
        if self._late and self._random.random() < 0.3:
            return [datagram, self._late.pop(0)]
        return [datagram]

    def upload(self, data):
        while True:
            self.progress = Progress()
            with suppress(CancelledError):
                return Files(Link(), self.progress).write({protocol.PATH_FILE: data})


def test_200_disconnections_leave_the_same_steps_and_whole_files(wall, air, ring):
    filler = path_bytes(random.Random(2).randbytes(12_000), SETTINGS)

    def an_afternoon(weather):
        wall.power_cycle()
        for data in (filler, ring.data):
            weather.upload(data)
            assert wall.read(protocol.PATH_FILE) == data
        plotter = Plotter()
        for side, steps in [(0, 24), (1, -8), (0, -24), (1, 8)]:  # these would add up if repeated
            plotter.link.ask(protocol.REEL, side, steps)
            plotter.link.wait(lambda status: not status.is_busy)
        plotter.start()
        assert plotter.watch().outcome == "finished"
        log = plotter.pull()
        assert log == wall.read(protocol.LOG_FILE)
        return wall.motion(), log

    calm, weather = an_afternoon(Weather(0)), Weather(1)
    assert calm[0] != STILL
    air.fate = weather
    while weather.breaks < 200:
        assert an_afternoon(weather) == calm
