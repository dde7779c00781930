import io

import numpy as np
import pytest
from matplotlib.image import imread

from calibration.cards.figures import draw_figures
from calibration.cards.project import project_card
from calibration.cards.records import Matrix
from calibration.cards.wording import share
from sprout_site.reporting import make_report, show_report


@pytest.mark.filterwarnings("error::UserWarning")
def test_many_classes_with_awkward_names_get_a_larger_matrix(external):
    names = [r"$\broken{$", "日本語", "two\nlines", "long " * 99, *map(str, range(73))]
    card = project_card(show_report(make_report(external)))
    card.matrix = Matrix(
        title="Confusion matrix",
        row_title="True",
        column_title="Predicted",
        rows=names,
        columns=names,
        counts=np.eye(77, dtype=int).tolist(),
    )
    width = {name: imread(io.BytesIO(png)).shape[1] for name, png in draw_figures(card).items()}
    assert width["confusion_matrix"] > 2 * width["reliability_diagram"]


def test_a_share_reads_as_none_or_all_only_when_it_is():
    values = [None, 0, 0.0002, 0.125, 0.9998, 1]
    assert list(map(share, values)) == ["–", "0%", "<0.1%", "12.5%", ">99.9%", "100%"]
