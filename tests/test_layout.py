import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_import_rules_cover_every_package():
    linter = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    packages = {
        path.parent.name
        for root in ("shared", "services", "evals")
        for path in ROOT.glob(f"{root}/*/__init__.py")
    }
    layered = {name.strip() for layer in linter["contracts"][0]["layers"] for name in layer.split("|")}
    assert set(linter["root_packages"]) == layered == packages
