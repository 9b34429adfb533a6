from shadowloc.evaluate.reports.tables import Table
from shadowloc.papers.results import Panel, Result, ResultsFolder


def test_figures_come_in_the_formats_asked_for(tmp_path):
    panel = Panel("", "n", "m", [1, 2], {"ELM": [2.0, 1.0]})
    result = Result("links", "Links", "simulated room", Table("", ["n"], [[1]]), [panel])
    ResultsFolder(tmp_path, ["svg", "pdf"]).add(result)
    assert {path.name for path in tmp_path.glob("links.*")} == {"links.csv", "links.svg", "links.pdf"}
    assert b"<svg" in (tmp_path / "links.svg").read_bytes()
    pdf = (tmp_path / "links.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf
    assert "data:image/png" in (tmp_path / "index.html").read_text()
