import itertools

from meshclash_viewers.labels import Card, arranged


def pixels(card):
    return set(
        itertools.product(range(card.x, card.x + card.width), range(card.y, card.y + card.height))
    )


def test_crowded_labels_share_no_pixel_and_stay_in_view():
    cards = arranged([Card(195, 60 + i, 80, 20) for i in range(4)], (200, 150))
    covered = set().union(*map(pixels, cards))
    assert len(covered) == 4 * 80 * 20
    assert covered <= pixels(Card(0, 0, 200, 150))


def test_a_label_whose_point_is_out_of_view_is_left_out():
    assert arranged([Card(-1, 5, 10, 10), Card(5, 150, 10, 10)], (200, 150)) == [None, None]
