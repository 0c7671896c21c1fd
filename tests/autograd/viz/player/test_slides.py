import pytest
from pypdf import PdfReader

from autograd import Value, dot, steps
from autograd.viz.player import slides
from tests.autograd.viz import graphs


def pages(found, path):
    found.save(path)
    return ["".join(page.extract_text().split()) for page in PdfReader(path).pages]


def test_there_is_a_page_for_each_step_and_a_bookmark_for_each_phase(tmp_path):
    y = graphs.square()
    found = pages(steps(y, update=y.operands[0], lr=0.25), tmp_path / "y.PDF")
    assert len(found) == 10
    assert "value9" not in found[0] and "value9" in found[1]
    assert "∂y/∂x=3+3=6isfinal" in found[4] and "grad6" in found[4]
    assert "yfallsfrom9to2.25" in found[-1]
    outline = PdfReader(tmp_path / "y.PDF").outline
    assert [mark.title for mark in outline] == ["Forward", "Backward", "Update"]


def test_a_page_of_a_long_graph_shows_the_part_at_work(tmp_path):
    y = Value(1.0, "start")
    for i in range(20):
        y = (y + 1).named(f"link{i}")
    found = pages(steps(y, "value"), tmp_path / "y.pdf")
    assert "start" in found[1] and "link19" not in found[1]
    assert "link19" in found[20] and "start" not in found[20]


def test_labels_stay_text(tmp_path):
    labels = ['#panic("x")', "$a_1$", "*b*", "<c>&amp;", "\\d"]
    y = dot([Value(1.0, label) for label in labels], [2.0] * len(labels))
    found = pages(steps(y, "value"), tmp_path / "y.pdf")
    assert all(f"∂{label}" in page.replace("∂(", "∂") for label, page in zip(labels, found[3:]))
    assert all(label in found[0] for label in labels)


def test_too_many_pages_are_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(ValueError, match=r"more than 1,000 pages.*\.html"):
        steps(graphs.chain(400)[0]).save(tmp_path / "y.pdf")
    assert not list(tmp_path.iterdir())


def test_without_typst_the_error_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(slides, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"\[slides\]"):
        steps(graphs.square()).save(tmp_path / "y.pdf")
