"""Raw logs as tables: each line's time, level and source, and what is joined or kept."""

import bz2
import gzip
import json
import lzma
from datetime import datetime, timedelta

import polars as pl
import pytest

import offbeat
from offbeat import InputError, OptionError

START = datetime(2024, 3, 14, 10, 0, 5)
MESSAGES = [
    "saved order {n} in {n} ms",
    "cache is cold",
    "sent {n} rows to the queue",
    "got a call",
]
TEMPLATES = ["saved order <*> in <*>", "cache is cold", "sent <*> rows to the queue", "got a call"]
# Each system's line, with the level and the source that it has.
FORMS = {
    "syslog": ("{t:%b %e %T} web1 sshd[{n}]: {m}", None, "sshd"),
    "syslog, ISO": ("{t:%FT%T}.000000+01:00 web1 kernel: {m}", None, "kernel"),
    "syslog, sent": ("<11>{t:%b %e %T} web cron[{n}]: {m}", "ERROR", "cron"),
    "RFC 5424": ("<30>1 {t:%FT%T}Z web1.example.com shop {n} ID47 - {m}", "INFO", "shop"),
    "log4j": ("{t:%F %T},000 WARN [pool thread {n}] org.shop.Cart: {m}", "WARN", "org.shop.Cart"),
    "logback": ("{t:%F %T}.000 [main] INFO  c.s.Cart - {m}", "INFO", "c.s.Cart"),
    "Spring": ("{t:%F %T}.000  INFO {n} --- [   main] c.s.Cart     : {m}", "INFO", "c.s.Cart"),
    "Spark": ("{t:%y/%m/%d %T} INFO BlockManager: {m}", "INFO", "BlockManager"),
    "Python": ("{t:%F %T},000 - shop - WARNING - {m}", "WARNING", "shop"),
    "Python, bare": ("{t:%F %T},000 ERROR {m}", "ERROR", None),
    "level first": ("INFO [{t:%F %T},000] shop.cart: {m}", "INFO", "shop.cart"),
    "loguru": ("{t:%F %T}.000 | INFO     | shop.cart:add:{n} - {m}", "INFO", "shop.cart:add"),
    "Monolog": ("[{t:%F %T}] production.ERROR: {m}", "ERROR", None),
    "nested thread": ("{t:%F %T},000 - INFO  [Peer[id=1]/0:0:2181:Vote@77] - {m}", "INFO", "Vote"),
    "Apache": ("[{t:%a %b %d %T.%f %Y}] [core:error] [pid {n}] {m}", "error", None),
    "nginx": ("{t:%Y/%m/%d %T} [error] {n}#0: *{n} {m}", "error", None),
    "PostgreSQL": ("{t:%F %T}.000 UTC [{n}] LOG:  {m}", "LOG", None),
    "PostgreSQL, glued": ("{t:%F %T} CET:[local]:pg@shop:[{n}]:LOG:  {m}", "LOG", None),
    "PgBouncer": ("{t:%F %T}.000 {n} LOG C-0x5623{n}: {m}", "LOG", None),
    "MySQL": ("{t:%FT%T.%f}Z {n} [Warning] [MY-010068] [Server] {m}", "Warning", "Server"),
    "glog": ("W{t:%m%d %T.%f}    {n} cart.go:{n}] {m}", "WARN", "cart.go"),
    "logcat": ("{t:%m-%d %T}.000  {n}  {n} D Cart: {m}", "DEBUG", "Cart"),
    "Ruby": ("E, [{t:%FT%T.%f} #{n}] ERROR -- : {m}", "ERROR", None),
    "Tomcat": ("{t:%d-%b-%Y %T}.000 SEVERE [main] org.a.B.run {m}", "SEVERE", "org.a.B.run"),
    "columns": ("{t:%F %T}, Info          CBS    {m}", "Info", "CBS"),
    "a dash": ("[{t:%m.%d %T}] shop.exe - {m}", None, "shop.exe"),
    "pipes": ("{t:%Y%m%d-%T}:000|Cart|{n}|{m}", None, "Cart"),
    "American": ("{t:%m/%d/%Y %I:%M:%S %p} [INFO] {m}", "INFO", None),
    "colours": ("\x1b[32m{t:%F %T}\x1b[0m \x1b[1mINFO\x1b[0m {m}", "INFO", None),
    "copied from a page": ("{t:%F\u00a0%T}\u00a0INFO {m}", "INFO", None),
    "logfmt": ('time="{t:%FT%T}Z" level=warn logger=cart msg="{m}"', "warn", "cart"),
    "JSON": (
        '{{"ts": "{t:%FT%T}Z", "level": "info", "logger": "cart", "msg": "{m}"}}',
        "info",
        "cart",
    ),
    "pino": ('{{"level":50,"time":{e}000,"name":"cart","msg":"{m}"}}', "ERROR", "cart"),
}
PLAIN = FORMS["log4j"][0]


def lines(form=PLAIN, n_lines=40, start=START, step=timedelta(seconds=61)):
    times = [start + n * step for n in range(n_lines)]
    return [
        form.format(
            t=time,
            e=int((time - datetime(1970, 1, 1)).total_seconds()),
            n=100 + n,
            m=MESSAGES[n % 4].format(n=n),
        )
        for n, time in enumerate(times)
    ]


@pytest.fixture
def read(tmp_path):
    def read(some, name="app.log", **options):
        (tmp_path / name).write_text("\n".join(some) + "\n")
        return offbeat.read(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("system", FORMS)
def test_each_systems_fields_are_found_with_no_pattern(read, system):
    form, level, source = FORMS[system]
    data = read(lines(form))
    table = data.source
    assert data.layout == "log"
    assert table["template"].to_list() == TEMPLATES * 10
    assert [f"{one:%m-%d %T}" for one in table["time"][[0, 39]]] == [
        "03-14 10:00:05",
        "03-14 10:39:44",
    ]
    assert set(table.get_column("level", default=[None])) == {level}
    assert set(table.get_column("source", default=[None])) == {source}


@pytest.mark.parametrize("system", ["syslog", "log4j", "Python", "Apache", "JSON", "logfmt"])
def test_a_plain_log_needs_no_telling_name(read, system):
    assert read(lines(FORMS[system][0]), "out.txt").layout == "log"


@pytest.mark.parametrize(
    ("name", "header", "form"),
    [
        ("a.csv", [], "{t:%F %T},INFO,{m}"),
        ("a.txt", [], "{t:%F %T};ERROR;{m}"),
        ("a.txt", [], "{t:%F %T}\tERROR\t{m}"),
        ("a.log", ["at,level,text"], "{t:%F %T},INFO,{m}"),
        ("a.log", [], "{t:%F %T} {n} 1.5"),
        ("a.txt", ["day clock level n"], "{t:%F %T} INFO {n}"),
        ("a.csv", ["n,line"], "{n},{t:%F %T} INFO {m}"),
        ("a.csv", ["line"], "{t:%F %T} INFO {m}"),
        ("a.txt", ["Exported 2025-03-04 10:15", "at\tlevel\ttext"], "{t:%F %T}\tinfo\t{m}"),
        ("a.log", ["day clock unit size"], "{t:%F %T} pump {n}"),
        ("a.txt", [], "{t:%F %T} INFO pump {n} 1.5"),
        ("a.jsonl", [], '{{"time": "{t:%F %T}", "level": 5, "event": "{m}"}}'),
        ("a.jsonl", [], '{{"time": "{t:%F %T}", "severity": "high", "message": "{m}"}}'),
        ("a.jsonl", [], '{{"time": {n}, "level": "info", "message": "{m}"}}'),
        ("a.jsonl", [], '{{"time": "{t:%F %T}", "message": "{m}", "stars": {n}}}'),
    ],
)
def test_a_table_with_times_and_messages_stays_a_table(read, name, header, form):
    assert read(header + lines(form), name).layout != "log"


def test_the_users_layout_table_is_obeyed_but_a_commands_own_is_not(read, tmp_path):
    some = lines("{t:%F %T} INFO paid order {n}")
    assert read(some, layout="table", no_header=True).source.width == 6
    assert offbeat.find_outliers(tmp_path / "app.log", by="level").data["layout"] == "log"


def test_a_client_and_a_user_in_the_header_are_found_but_the_host_is_neither(read):
    table = read(lines("{t:%b %e %T} 10.0.0.1 pg[{n}]: user=ann,client=10.0.0.2 LOG:  {m}")).source
    assert set(table["host", "source", "address", "user"].rows()) == {
        ("10.0.0.1", "pg", "10.0.0.2", "ann")
    }


def test_a_w3c_log_has_the_fields_that_it_last_named(read):
    first = ["#Version: 1.0", "#Fields: date time cs-method cs-uri-stem c-ip sc-status"]
    second = "#Fields: date time c-ip cs-username cs-method cs-uri-stem sc-status"
    asked = [
        "2024-03-14 10:00:05 GET /a 10.0.0.1 200",
        "2024-03-14 10:00:05 10.0.0.2 ann PUT /b 401",
    ]
    data = read([*first, asked[0], second, asked[1], "cut short"], "u_ex240314.txt")
    assert data.source["time", "template", "address", "user"].rows() == [
        (START, "GET /a 200", "10.0.0.1", None),
        (START, "PUT /b 401", "10.0.0.2", "ann"),
        (None, "cut short", None, None),
    ]
    assert data.origins["line"].to_list() == [3, 5, 6]


def test_stray_bytes_zeros_and_returns_spoil_only_their_own_line(read_text):
    some = [one.encode() for one in lines(PLAIN + " é", 200)]
    some[7] += b" \xff\xfe 10%\r20%"
    data = read_text(bytes(4096) + b"\n".join(some), "app.log")
    assert data.source["text"][8] == some[8].decode()
    assert data.source["text"][7].endswith(r"\xff\xfe 10%20%")
    assert data.origins["line"][-1] == 200


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_log_in_another_encoding_is_read_in_that(read_text, encoding):
    some = lines(PLAIN + " déjà vérifié à côté", 200)
    assert read_text("\n".join(some).encode(encoding), "app.log").source["text"].to_list() == some


def test_a_stray_date_moves_no_other_line_to_another_year(read):
    some = lines(FORMS["syslog"][0])
    times = read([*some[:9], "Dec 31 10:00:00 web1 sshd[1]: got a call", *some[9:]]).source["time"]
    assert times[[*range(9), *range(10, 41)]].equals(read(some).source["time"])


def test_json_lines_keep_their_other_fields_and_can_be_a_table(read):
    some = [
        json.dumps({**json.loads(one), "ms": n}) for n, one in enumerate(lines(FORMS["JSON"][0]))
    ]
    data = read(["starting up", *some], "app.jsonl")
    assert data.table["ms"].to_list() == [None, *range(40)]
    assert data.source["text"][:3].to_list() == [
        "starting up",
        "saved order 0 in 0 ms",
        MESSAGES[1],
    ]
    assert read(some, "app.jsonl", layout="table").source.columns == list(json.loads(some[0]))


def test_a_web_servers_log_has_requests_for_templates(read):
    form = '10.0.0.{n} - {u} [{t:%d/%b/%Y:%T} +0000] "GET {p}?key=k{n} HTTP/1.1" {s} {b} "-" "a b"'
    asked = [
        ("/cart/17/add", 200, "-", 5),
        ("/cart/18/add", 500, "ann", "-"),
        ("/", 200, "-", 7),
    ] * 9
    table = read(
        [form.format(n=n, t=START, p=p, s=s, u=u, b=b) for n, (p, s, u, b) in enumerate(asked)], "x"
    ).source
    assert table.select("template", "address", "user", "status", "bytes").head(3).rows() == [
        ("GET /cart/<*>/add 200", "10.0.0.0", None, "200", 5),
        ("GET /cart/<*>/add 500", "10.0.0.1", "ann", "500", None),
        ("GET / 200", "10.0.0.2", None, "200", 7),
    ]
    assert set(table["time"]) == {START}


@pytest.mark.parametrize(
    "trace",
    [
        [
            "java.io.IOException: gone",
            "\tat a.B.c(B.java:7)",
            "Caused by: a.Oops: no",
            "\t... 3 more",
        ],
        [
            "Traceback (most recent call last):",
            '  File "a.py", line 1',
            "    go()",
            "shop.Gone: 7",
            "DETAIL:  Key 7",
        ],
        ["TypeError: x is null", f"    at {START:%F %T},000 WARN [a] b.C: not an entry"],
    ],
)
def test_a_stack_trace_joins_its_entry(read, trace):
    some = lines()
    data = read([*some[:2], *trace, "", *some[2:]])
    assert data.source["template"].to_list() == TEMPLATES * 10
    assert data.source["text"][1] == "\n".join([some[1], *trace])
    assert data.origins["line"][:3].to_list() == [1, 2, 4 + len(trace)]
    assert not any("did not fit" in note for note in data.notes)


def test_a_line_that_does_not_fit_is_kept_and_counted(read):
    some = lines()
    data = read([*some[:5], "*** disk swapped ***", *some[5:], "2024-03-14 1"])
    assert len(data) == 42
    assert data.source.select("time", "template").row(5) == (None, "*** disk swapped ***")
    assert any("Kept 2 lines" in note and "line 6" in note for note in data.notes)


def test_a_date_that_does_not_exist_is_counted_too(read):
    data = read([*lines(), lines()[0].replace("03-14", "02-31")])
    assert any("Kept 1 line" in note and "line 41" in note for note in data.notes)


def test_escapes_in_json_bring_in_no_control_characters(read):
    record = {
        "time": str(START),
        "level": "info",
        "msg": "a\x1cb \x01c",
        "user": " q\x1dr",
        "host": "",
    }
    table = read([json.dumps(record)] * 3).source
    assert table.drop("time", "level").row(0) == ("ab c", "ab c", "q r")


def test_two_programs_may_write_to_one_file(read):
    both = [one for pair in zip(lines(), lines(FORMS["Apache"][0]), strict=True) for one in pair]
    table = read(both).source
    assert table["template"].to_list() == [one for one in TEMPLATES * 10 for _ in "ab"]
    assert table["time"].count() == 80


def test_rotated_files_are_one_log_with_the_oldest_first(tmp_path):
    some = [one + "\n" for one in lines(n_lines=80)]
    packers = {"4.xz": lzma.compress, "3.bz2": bz2.compress, "2.gz": gzip.compress, "1": bytes}
    for place, (ending, pack) in enumerate(packers.items()):
        text = "".join(some[20 * place : 20 * place + 20])
        (tmp_path / f"app.log.{ending}").write_bytes(pack(text.encode()))
    (tmp_path / "app.log").touch()  # as it is just after rotation
    (tmp_path / "README.txt").write_text("Logs of the shop")
    for source in (tmp_path, sorted(tmp_path.glob("app*"))):
        data = offbeat.read(source)
        assert [one + "\n" for one in data.source["text"]] == some
        assert data.origins.row(21) == ("app.log.3.bz2", 2)


@pytest.mark.parametrize("name", ["part.csv", "part.txt", "part1"])
def test_a_log_beside_data_is_passed_over(tmp_path, name):
    (tmp_path / "export.log").write_text("\n".join(lines()))
    (tmp_path / name).write_text("a,b\n1,x\n2,y\n")
    assert offbeat.read(tmp_path).source.columns == ["a", "b"]


def test_a_missing_year_turns_over_and_has_its_leap_day(read):
    form, day = FORMS["syslog"][0], timedelta(days=1)
    times = read(lines(form, 80, datetime(2023, 12, 20), day)).source["time"]
    assert set(times.diff().drop_nulls()) == {day}
    assert times.max() <= datetime.now() + day


def test_a_change_of_the_clocks_leaves_no_gap(read):
    winter = lines("{t:%FT%T}+01:00 web cron: {m}", 30)
    summer = lines("{t:%FT%T}+02:00 web cron: {m}", 10, START + timedelta(seconds=3600 + 30 * 61))
    assert set(read(winter + summer).source["time"].diff().drop_nulls()) == {timedelta(seconds=61)}


def test_the_order_of_day_and_month_is_settled_by_the_log_or_asked_for(read):
    form, first = "{t:%d/%m/%Y %T} INFO {m}", datetime(2024, 3, 4)
    assert read(lines(form, start=first, step=timedelta(hours=2))).source["time"][0] == first
    with pytest.raises(InputError, match="day or the month first"):
        read(lines(form, start=first))
    assert read(lines(form, start=first), date_order="dmy").source["time"][0] == first


def test_lines_and_frames_in_memory_are_read_as_their_file_is(read):
    table = read(lines()).source
    for source in (lines(), pl.DataFrame({"raw": lines()})):
        assert offbeat.read(source, layout="log").source.equals(table)
    parsed = table.select("time", "level", logger="source", message=pl.Series(MESSAGES * 10))
    own = offbeat.read(parsed, layout="log").source
    assert own.drop("text", "template").equals(table.drop("text", "template"))


def test_lines_with_no_time_are_a_log_if_the_user_says_so(read):
    table = read(lines("[WARN] {m}"), "out", layout="log").source
    assert table.columns == ["level", "template", "text"]
    assert table["template"].to_list() == TEMPLATES * 10


def test_a_session_makes_a_sequence_of_templates(read):
    some = [f"{one} job=j{n // 8}" for n, one in enumerate(lines())]
    data = read([*some, lines()[1]], session=r"job=(\w+)")
    assert (data.layout, len(data)) == ("sequences", 5)
    assert data.items.names[data.sequences[0]].to_list() == [f"{t} job=<*>" for t in TEMPLATES * 2]
    assert read(some, session=r"j\d").source["session"][-1] == "j4"


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"session": "("}, OptionError, "not a regular expression"),
        ({"session": "(?<=a)b"}, OptionError, "look-around"),
        ({"session": "zebra"}, InputError, "matches no line"),
        ({"layout": "sequences"}, OptionError, "give `session`"),
        ({"session": "a", "layout": "baskets"}, OptionError, "session"),
    ],
)
def test_a_wrong_session_is_named(read, options, error, cause):
    with pytest.raises(error, match=cause):
        read(lines(), **options)
