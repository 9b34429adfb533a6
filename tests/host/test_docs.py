import re
from pathlib import Path

import pytest

import shadowloc

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_examples_of_the_python_api_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    exec("\n".join(examples), {})
    assert "held-out error: 0." in capsys.readouterr().out
    assert (tmp_path / "build/model/model.c").exists()


def test_the_research_example_goes_from_a_labs_file_to_a_comparison(host, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in re.findall(
        r"```(\w+)\n(.*?)```", (ROOT / "docs/research.md").read_text(), re.DOTALL
    ):
        if language == "python":
            exec(code, names)
        for command in code.splitlines() if language == "sh" else ():
            outcome = host(*command.split()[1:])
            assert outcome.code == 0, outcome.stderr
    mean_m = {entry.name: entry.error_m.mean() for entry in names["report"].entries}
    assert mean_m["this model (map ELM)"] < mean_m["weighted middle"] < 1.2
    assert mean_m["k-NN"] < mean_m["k-NN, PGFE"] < 1.4
    assert re.search(rf"^middle +{mean_m['weighted middle']:.3f} ", outcome.stdout, re.MULTILINE)
    assert re.search(r"^SVR +0\.[0-7]", outcome.stdout, re.MULTILINE)
    assert (tmp_path / "figures/methods-cdf.pdf").read_bytes().startswith(b"%PDF")


def test_every_name_of_the_python_api_loads_and_is_documented():
    page = (ROOT / "docs/python.md").read_text() + (ROOT / "docs/research.md").read_text()
    for name in shadowloc.__all__:
        assert getattr(shadowloc, name).__name__ == name
        assert re.search(rf"\b{name}\b", page), name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_tour_of_one_round_names_functions_that_exist():
    folder, named = None, 0
    for row in (ROOT / "docs/one-round.md").read_text().splitlines():
        cells = [re.findall(r"`(.*?)`", cell) for cell in row.split("|")[1:3]]
        if row.startswith("| File in"):
            folder = ROOT / cells[0][0]
        elif row.startswith("| `"):
            source = (folder / cells[0][0]).read_text()
            for name in cells[1]:
                assert re.search(rf"^\s*\w[\w *]*\b{name.split('.')[-1]}\(", source, re.MULTILINE), name
                named += 1
    assert named > 20
