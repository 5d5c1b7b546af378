import pytest

import offbeat
from tests.reading.views import counts, kinds, notes

FILES = [
    ("baskets/groceries.csv", "baskets", 9835, {"whole milk": 2513, "cream cheese": 390}),
    ("baskets/supermarket.arff", "onehot", 4627, {"bread and cake": 3330, "total=high": 1679}),
    ("baskets/medical_sparse.arff", "onehot", 978, {}),
    ("cards/handbook.csv.gz", "table", 288_062, {}),
    ("cards/one_user.csv", "table", 19_963, {"Is Fraud?=Yes": 27}),
    ("fimi/T10I4D100K.dat", "baskets", 100_000, {}),
    ("fimi/chess.dat", "baskets", 3196, {}),
    ("fimi/connect.dat", "baskets", 67_557, {}),
    ("fimi/mushroom.dat", "baskets", 8124, {"85": 8124}),
    ("fimi/retail.dat", "baskets", 88_162, {"39": 50_675}),
    ("outliers_categorical/bank.arff", "table", 41_188, {}),
    ("outliers_categorical/chess.arff", "table", 28_056, {}),
    ("outliers_categorical/cmc.arff", "table", 1473, {}),
    ("outliers_categorical/solar_flare.arff", "table", 1066, {}),
    ("outliers_categorical/u2r.arff", "table", 60_821, {}),
    ("tables/adult.data", "table", 32_561, {"column_10=Male": 21_790, "column_2=?": 1836}),
    ("tables/census.csv", "table", 48_842, {"capital-gain=0": 44_807, "capital-gain=99999": 244}),
    ("tables/hypothyroid.arff", "table", 3772, {}),
    ("tables/hypothyroid.csv", "table", 2772, {}),
    ("tables/mushrooms.csv", "table", 8124, {"stalk_root=?": 2480, "veil_type=p": 8124}),
    ("tables/nursery.csv", "table", 12_960, {"children=more": 3240}),
    ("tables/titanic.csv", "table", 891, {"Age=?": 177}),
]


@pytest.mark.parametrize(("name", "layout", "n_rows", "some"), FILES)
def test_files_need_no_option(public, name, layout, n_rows, some):
    data = offbeat.read(public / name)
    assert (data.layout, data.n_rows) == (layout, n_rows)
    assert some.items() <= counts(data).items()


def test_online_retail(public):
    data = offbeat.read(public / "baskets/online_retail.csv.gz", label="Description")
    assert (data.n_rows, data.rows.lengths.max()) == (20_728, 1110)
    assert "10,624 lines" in notes(data)
    assert "WHITE HANGING HEART T-LIGHT HOLDER (85123A)" in data.items.labels


def test_members(public):
    path = public / "baskets/members.csv"
    with pytest.raises(offbeat.InputError, match="`basket='Member_number,Date'`, `item='itemDesc"):
        offbeat.read(path)
    assert offbeat.read(path, basket="Member_number,Date", item="itemDescription").n_rows == 14_963


def test_titanic_identifiers(public):
    found = kinds(offbeat.read(public / "tables/titanic.csv"))
    left_out = [name for name, kind in found.items() if kind in ("identifier", "text")]
    assert left_out == ["PassengerId", "Name", "Ticket", "Cabin"]
