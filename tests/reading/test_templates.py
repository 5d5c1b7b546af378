"""Which messages share a template, and whom they name."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from offbeat.reading.logs.masking import MASK
from offbeat.reading.logs.templates import templates_of


def table_of(*messages):
    lines = [f"2024-03-01 10:00:00 INFO [main] app.Main: {one}" for one in messages]
    return offbeat.read(lines, layout="log").source


def templates(*messages):
    return table_of(*messages)["template"].to_list()


@pytest.mark.parametrize(
    "values",
    [
        ("7", "-0.25", "1,234"),
        ("blk_-17", "a1b2", "0xff"),
        ("3 KB", "4.5 GB", "12ms"),
        ("/var/mail/ann", "C:\\Users\\bob", "~/notes"),
        ("http://a.example/x?y=z", "ann@example.org", "mail.example.org"),
        ("10.0.0.1:22", "fe80::abcd:1", "aa:bb:cc:00:11:ff"),
        ("Mon Jun 17 07:07:00 2005", "3 May 2024", "2024-01-01T10:00:00Z"),
        ("1 2 3", "4, 5", "6"),
    ],
)
def test_what_varies_by_its_form_is_masked(values):
    # Each has words of its own, so that no message can teach another.
    found = templates(
        *(f"{'ab'[n % 2] * (n + 1)}x got {one} today" for n, one in enumerate(values))
    )
    assert [one.split(" ", 1)[1] for one in found] == ["got <*> today"] * 3


def test_a_word_is_masked_once_several_stand_in_its_place():
    tables = [f"vacuum of {name} is due" for name in ("orders", "carts", "users", "stock")]
    assert set(templates(*tables)) == {"vacuum of <*> is due"}
    assert templates(*tables[:3]) == tables[:3]
    assert set(templates(tables[0], "vacuum of t17 is due")) == {"vacuum of <*> is due"}


def test_a_code_joins_the_mask_beside_it_but_a_plain_word_does_not():
    assert set(templates("upgrade libc6:amd64 2.1", "upgrade tzdata:all 2.2")) == {"upgrade <*>"}
    assert templates("the job sent 3", "the job sent 3 twice")[1] == "the job sent <*> twice"


def test_a_word_that_says_what_happened_is_never_masked():
    ends = ["started", "finished", "failed", "queued", "RUNNING", "timeout", "ok"]
    assert len(set(templates(*(f"the backup job {end}" for end in [*ends, "17"])))) == 8


def test_a_quoted_name_is_one_value_but_a_quoted_error_is_told_apart():
    assert len(set(templates('kept name="a b"', 'kept name="c"', "7 kept name=9"))) == 1
    assert len(set(templates('gave up error="disk full"', 'gave up error="no route"'))) == 2


def test_an_exception_keeps_its_name():
    errors = ["java.io.IOException", "java.lang.OutOfMemoryError"]
    assert templates(*(f"gave up: {one}" for one in errors)) == [
        "gave up: IOException",
        "gave up: OutOfMemoryError",
    ]


@pytest.mark.parametrize(
    "message",
    [
        "Failed password for {} from 203.0.113.9 port 22 ssh2",
        "Failed password for invalid user {} from 203.0.113.9",
        "Invalid user {} from 203.0.113.9",
        "Accepted publickey for {} from 203.0.113.9",
        "authentication failure; logname= ruser= rhost=203.0.113.9  user={}",
        "Access denied for user '{}' at 203.0.113.9.",
        "{} : TTY=pts/0 ; FROM=203.0.113.9",
        "({}) CMD (ping 203.0.113.9)",
        "{} logged in from [203.0.113.9]",
        "login failed for {} (203.0.113.9)",
    ],
)
@pytest.mark.parametrize("name", ["zelda", "z.e-lda7", "Zoë"])
def test_an_address_and_a_user_leave_the_template_for_their_columns(message, name):
    [(template, address, user)] = table_of(message.format(name))[
        "template", "address", "user"
    ].rows()
    assert (address, user) == ("203.0.113.9", name)
    assert "z" not in template.lower()
    assert "203" not in template


def test_a_known_user_is_masked_wherever_the_name_stands():
    assert (
        templates("session opened for user zelda", "mail for Zelda bounced")[1]
        == "mail for <*> bounced"
    )


@pytest.mark.parametrize(
    "message",
    ["user unknown", "user logged in", "agent Chrome/120.0.0.0", "libc 4.19.0.2-1 at 10:20:30"],
)
def test_what_only_looks_like_a_user_or_an_address_is_none(message):
    assert not {"address", "user"} & set(table_of(message).columns)


def test_new_lines_take_the_templates_of_their_baseline():
    def log(*names):
        return [f"2024-03-01 10:00:00 INFO vacuum of {name} is due" for name in names]

    old, new = log("orders", "carts", "users", "stock") * 30, log("bills") * 120
    assert not len(offbeat.compare(new, baseline=old, layout="log"))
    assert not len(offbeat.find_outliers(new, baseline=old, layout="log"))


WORDS = st.sampled_from(["ant", "bee", "cow", "dog", "elk", MASK])


@given(st.lists(st.lists(WORDS, min_size=1, max_size=4).map(" ".join), min_size=1, max_size=30))
def test_a_template_fits_its_messages_whatever_their_order(messages):
    def of(some):
        return dict(
            zip(some, templates_of(pl.Series(some), pl.Series([1] * len(some))), strict=True)
        )

    found = of(messages)
    assert found == of(messages[::-1])
    for message, template in found.items():
        pattern = template.removeprefix("<*> ").replace("<*>", ".+")  # a first mask may be absent
        assert pl.Series([message]).str.contains(f"^[{MASK} ]*{pattern}$").item()


@pytest.mark.parametrize("system", ["apache", "bgl", "hadoop", "hdfs", "linux"])
def test_public_logs_are_grouped_as_their_authors_group_them(public, system):
    events = (public / f"logs/{system}_events.txt").read_text().split()
    table = offbeat.read(public / f"logs/{system}.log.gz").source.with_columns(
        event=pl.Series(events)
    )
    template, event = pl.col("template"), pl.col("event")
    is_exact = (event.n_unique().over(template) == 1) & (template.n_unique().over(event) == 1)
    assert table.select(is_exact.mean()).item() >= 0.85
    assert not table["time"].has_nulls()
