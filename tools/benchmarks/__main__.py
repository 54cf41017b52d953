"""The command line of `tools/bench`."""

import ast
import importlib
import json
import secrets
import sys
import traceback
from contextlib import redirect_stdout
from pathlib import Path

import click

from benchmarks.table import Options, Row, as_json, as_table

_FOLDER = Path(__file__).parent
_SHARED_DRAWINGS = _FOLDER.parents[2] / "shared" / "drawings"


def _defines_run(module: Path) -> bool:
    statements = ast.parse(module.read_bytes()).body
    return any(isinstance(each, ast.FunctionDef) and each.name == "run" for each in statements)


AREAS = sorted(module.stem for module in _FOLDER.glob("*.py") if _defines_run(module))


@click.command()
@click.option("--json", "wants_json", is_flag=True, help="Print one object of key: value.")
@click.option("--seed", type=click.IntRange(0), help="Seed of the inputs.  [default: a fresh one]")
@click.option("--quick", is_flag=True, help="Use small inputs only.")
@click.option(
    "--drawings",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=_SHARED_DRAWINGS if _SHARED_DRAWINGS.is_dir() else None,
    help="A folder of real drawings to measure too.",
)
@click.option("--only", type=click.Choice(AREAS), multiple=True, help="Run this area alone.")
def main(
    wants_json: bool, seed: int | None, quick: bool, drawings: Path | None, only: tuple[str, ...]
) -> None:
    """Measure everything that users wait for, each beside its peer from the same run."""
    options = Options(secrets.randbelow(10**6) if seed is None else seed, quick, drawings)
    rows: list[Row] = []
    failed = []
    with redirect_stdout(sys.stderr):
        for area in only or AREAS:
            try:
                for row in importlib.import_module(f"benchmarks.{area}").run(options):
                    print(f"{area}: {row.key} = {row.value:.4g} {row.unit}")
                    rows.append(row)
            except Exception:  # one broken area must not cost the others' figures
                traceback.print_exc()
                failed.append(area)
    if wants_json:
        print(json.dumps({"seed": options.seed, **as_json(rows)}, indent=2))
    else:
        print(f"{as_table(rows)}\n\nSeed: {options.seed}")
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(prog_name="tools/bench")
