"""No output of any command replaces a file of another kind."""

import io
from pathlib import Path

import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure
from PIL import Image

from dtnd.cli.main import dtnd
from dtnd.errors import DtndError
from dtnd.files.disk import write_bytes
from dtnd.hardware import uf2
from dtnd.pathfile import read_path
from support.board_fixtures import alone, board  # noqa: F401

LINE = b'<svg xmlns="http://www.w3.org/2000/svg"><path d="M0 0h30" stroke="red"/></svg>'
# What each command writes, and how it is told where.
COMMANDS = [
    ("path", "plan line.svg -o {}"),
    ("path", "calibrate pattern -o {}"),
    ("log", "simulate line.path -o {}"),
    ("log", "pull -o {}"),
    ("table", "simulate line.path --trace {}"),
    ("table", "plot line.log --csv {}"),
    ("picture", "preview line.path -o {}"),
    ("picture", "plot line.log -o {}"),
    ("picture", "simulate line.path --report {}"),
    ("picture", "map -o {}"),
    ("firmware", "image --micropython {micropython} -o {}"),
    ("settings", "init --force -o {}"),
    ("settings", "calibrate fit --backlash 1 -o {}"),
]


def run(line):
    return CliRunner().invoke(dtnd, line.split(), catch_exceptions=False)


def saved(save, **options):
    save(file := io.BytesIO(), **options)
    return file.getvalue()


@pytest.fixture
def files():
    """The owner's files by name, each with its kind if it is one of ours."""
    Path("line.svg").write_bytes(LINE)
    for line in ("plan line.svg -o line.path", "simulate line.path -o line.log"):
        assert run(line).exit_code == 0
    photo = Image.new("RGB", (4, 4))
    return {
        "art.svg": ("", LINE),
        "photo.png": ("", saved(photo.save, format="png")),
        "photo.jpg": ("", saved(photo.save, format="jpeg")),
        "chart.png": ("", saved(Figure().savefig, format="png")),
        "chart.pdf": ("", saved(Figure().savefig, format="pdf")),
        "points.csv": ("", b"t_s,x_mm,y_mm\n0,0,0\n1,5,5\n"),
        "measured.csv": ("", b"from,to,mm\nA,B,100\n"),
        "diary.log": ("", b"Monday: hung the plotter\n"),
        "pyproject.toml": ("", b'[project]\nname = "mine"\n'),
        "drawing.nc": ("", b"G1 X5\n"),
        "keep.toml": ("settings", b"# mine\n[machine]\nbacklash_mm = 0.5\n"),
        "keep.path": ("path", Path("line.path").read_bytes()),
        "keep.log": ("log", Path("line.log").read_bytes()),
        "keep.uf2": ("firmware", uf2.encode(bytes(256))),
    }


@pytest.mark.parametrize(("kind", "line"), COMMANDS)
def test_a_command_replaces_only_its_own_kind(files, board, micropython_uf2, kind, line):  # noqa: F811
    board.files["draw.log"] = files["keep.log"][1]
    for name, (old_kind, data) in files.items():
        Path(name).write_bytes(data)
        before = set(Path().iterdir())
        result = run(line.format(name, micropython=micropython_uf2))
        if old_kind == kind:
            assert result.exit_code == 0, result.output
            continue
        assert result.exit_code == 1
        assert name in result.stderr
        assert Path(name).read_bytes() == data
        assert set(Path().iterdir()) - before <= {Path("cache")}


def test_every_option_that_names_an_output_is_tried():
    def options(words, command):
        for name in command.list_commands(None) if hasattr(command, "commands") else ():
            yield from options([*words, name], command.get_command(None, name))
        yield from (" ".join(words) for option in command.params if "-o" in option.opts)

    untried = {
        name for name in options([], dtnd) if not any(c.startswith(name) for _, c in COMMANDS)
    }
    assert not untried


@pytest.mark.parametrize("name", ["a.png", "a.svg", "a.pdf"])
def test_our_own_picture_is_replaced(files, name):
    assert run(f"preview line.path -o {name}").exit_code == 0
    assert run(f"preview line.path -o {name}").exit_code == 0


@pytest.mark.parametrize(
    "line", ["preview line.path", "plot line.log", "calibrate pattern -o line.p"]
)
def test_a_picture_that_is_named_by_default_spares_the_photo_too(files, line):
    Path("line.png").write_bytes(photo := files["photo.png"][1])
    run(line)
    assert Path("line.png").read_bytes() == photo


def test_the_library_is_guarded_too_and_through_a_link(files):
    path = read_path(Path("line.path"))
    Path("link.path").symlink_to("line.svg")
    for name in ("line.svg", "link.path"):
        with pytest.raises(DtndError, match="exists and is an SVG drawing"):
            write_bytes(Path(name), path.data)
        with pytest.raises(DtndError, match="exists and is an SVG drawing"):
            write_bytes(Path(name), b"any report")
    assert Path("line.svg").read_bytes() == LINE
    Path("empty").touch()
    Path("damaged.path").write_bytes(bytes(9))
    for name in ("empty", "damaged.path"):
        write_bytes(Path(name), path.data)
