import json
import re

from eigenlens.cli.main import main


def test_the_page_is_small_whole_and_replaced_only_by_force(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["explain"]) == 0
    assert capsys.readouterr().out == "wrote     pca.html\n"
    html = (tmp_path / "pca.html").read_text(encoding="utf-8")
    assert re.findall(r"<h2>(\d)\.", html) == list("12345")
    assert len(html) < 100_000
    assert not re.search("https?:", html)

    assert main(["explain", "-o", "pca.html"]) == 1
    assert "exists already" in capsys.readouterr().err
    assert main(["explain", "-o", "pca.html", "--force", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"written": ["pca.html"]}


def test_another_suffix_is_refused(tmp_path, capsys):
    assert main(["explain", "-o", str(tmp_path / "pca.pdf")]) == 1
    assert "must end in .html" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
