"""A text file that is read in parts gives what it gives when it is read whole."""

import gzip

import pytest

import offbeat
from offbeat.spark import Paths
from tests.reading.views import counts, notes

TOWNS = ["Łódź", "Gdańsk", "Wrocław", "Poznań"]


@pytest.fixture
def read_parts(spark, configured, tmp_path):
    configured(**{"taskSize": 3_000, "spark.sql.files.maxPartitionBytes": 20_000})

    def read(content, name="data.csv"):
        (tmp_path / name).write_bytes(content)
        return offbeat.read(Paths(tmp_path / name))

    return read


def test_a_rough_export(read_parts, tmp_path):
    # The later parts have only an ó, which alone says nothing of their encoding.
    lines = [f"{TOWNS[n % 4] if n < 300 else 'Kraków'},{n % 5},{n % 3}" for n in range(4000)]
    lines[2500] = '"Ely,1,2'
    above = [f"Setting {n},value {n}" for n in range(35)]
    text = "\n".join([*above, "town,a,b", "name,m2,kg", *lines, "Kraków,1"])
    data = read_parts(text.encode("cp1250"))
    assert (data.n_rows, counts(data)["town=Łódź"]) == (4001, 75)
    assert counts(data) == counts(offbeat.read(tmp_path / "data.csv"))
    for said in ("Windows-1250", "A line, '\"Ely,1,2', has a stray quote", "may be cut short"):
        assert said in notes(data)


def test_a_cell_that_is_cut_between_parts_is_refused(read_parts):
    text = "n,address\n" + "".join(f'{n % 3},"Flat {n}\nLeeds, UK"\n' for n in range(4000))
    with pytest.raises(offbeat.InputError, match="cannot span lines"):
        read_parts(text.encode())


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"<orders>\n" + b"<order><town>Ely</town></order>\n" * 2000, "a.txt", "It is XML"),
        (("a,b\n" + "thé,1\n" * 9000).encode() + b"th\xe9,2\n", "a.csv", "th.,2.*`encoding`"),
    ],
    ids=["xml", "bad byte"],
)
def test_refusals(read_parts, content, name, cause):
    with pytest.raises(offbeat.InputError, match=cause):
        read_parts(content, name)


def test_late_accents_decide_the_encoding_of_every_part(read_parts):
    towns = ["Ely"] * 3000 + TOWNS * 100 + ["Ely"] * 3000 + ["Ełk"]
    text = "town,n\n" + "".join(f"{town},{n % 3}\n" for n, town in enumerate(towns))
    assert counts(read_parts(text.encode("cp1250")))["town=Ełk"] == 1


def test_a_cut_gzip_file(read_parts):
    content = gzip.compress(b"".join(b"%d,a\n" % n for n in range(9000)))
    with pytest.raises(offbeat.InputError, match="damaged"):
        read_parts(content[:-99], "a.csv.gz")
