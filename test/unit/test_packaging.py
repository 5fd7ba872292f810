import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_a_wheel_has_every_package():
    """An editable install finds a package that is not listed, and a wheel silently lacks it."""
    listed = re.findall(r'^    "(kopt[\w.]*)",$', (ROOT / "pyproject.toml").read_text(), re.M)
    found = [
        ".".join([name, *marker.parent.relative_to(ROOT / folder).parts])
        for folder, name in (("compiler", "kopt"), ("tools", "kopt.tools"))
        for marker in (ROOT / folder).rglob("__init__.py")
    ]
    assert sorted(listed) == sorted(found)
