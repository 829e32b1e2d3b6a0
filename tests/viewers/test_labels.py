import itertools

from meshclash_viewers.labels import Rect, arranged


def pixels(rect):
    return set(
        itertools.product(range(rect.x, rect.x + rect.width), range(rect.y, rect.y + rect.height))
    )


def test_crowded_labels_share_no_pixel_and_stay_in_view():
    rects = arranged([Rect(195, 60 + i, 80, 20) for i in range(4)], (200, 150))
    covered = set().union(*map(pixels, rects))
    assert len(covered) == 4 * 80 * 20
    assert covered <= pixels(Rect(0, 0, 200, 150))


def test_a_label_whose_point_is_out_of_view_is_left_out():
    assert arranged([Rect(-1, 5, 10, 10), Rect(5, 150, 10, 10)], (200, 150)) == [None, None]
