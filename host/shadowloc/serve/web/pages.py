"""The pages' files."""

from pathlib import Path

_HERE = Path(__file__).parent
PAGE = _HERE / "page"


def page_html(name: str) -> str:
    """With the start that all pages share."""
    return "".join((_HERE / part).read_text(encoding="utf-8") for part in ("head.html", name))
