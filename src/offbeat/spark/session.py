"""Starting Spark, cancelling its jobs, and saying what went wrong in them."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
import time
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

from offbeat.errors import InputError, LimitError, OffbeatError, OptionError
from offbeat.text.messages import Interface, Message, Text, joined, per_interface, worded

if TYPE_CHECKING:
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

_JAVA = "Spark needs Java 17 or later. Install it, and put `java` on the PATH or set JAVA_HOME."
_WORKERS = (
    "Install offbeat with its `spark` extra on every worker, under the driver's version of Python, "
    "and set PYSPARK_PYTHON to that Python."
)
_LOGGING = Path(__file__).with_name("log4j2.properties")
_MASTER = per_interface(command=Message("{--master}"), python="`Paths(master=...)`")
_TRACED = "offbeat-error: "  # starts the line of a task's trace that has one of our errors as JSON
_ERRORS = {kind.__name__: kind for kind in (InputError, OptionError, LimitError, OffbeatError)}
_LONGEST_CAUSE = 400  # characters, or about five lines of a terminal; Java's can run to pages


def session(master: str | None = None) -> SparkSession:
    """Give the session in use, or start one. The default master is this machine's cores."""
    try:
        from pyspark.sql import SparkSession
    except ImportError:
        raise OptionError(
            "Spark needs PySpark: run `pip install 'pyspark>=4,<5' pandas`."
        ) from None

    _refuse_connect(master)
    if master is not None and not master.startswith(("local", "spark://", "yarn", "k8s://")):
        template = (
            "{option} must be like local[4], spark://HOST:PORT, yarn or k8s://URL, not {m!r}."
        )
        raise OptionError(Message(template, option=_MASTER, m=master))
    with _without_pandas_warning():
        if SparkSession._instantiatedSession is not None:
            spark = SparkSession.builder.getOrCreate()
            if master not in (None, spark.sparkContext.master):
                template, used = (
                    "{given}: this process already uses {used}.",
                    spark.sparkContext.master,
                )
                raise OptionError(Message(template, given=_given(master), used=used))
            return spark
        builder = SparkSession.builder.appName("offbeat")
        if is_ours := "PYSPARK_GATEWAY_PORT" not in os.environ:  # else spark-submit has started it
            _check_java()
            master = master or "local[*]"
            builder = builder.config(map=dict(_settings(master)))
        try:
            with _this_python(bool(master and master.startswith("local"))):
                if is_ours:
                    _start_java(str(master))
                return (builder.master(master) if master else builder).getOrCreate()
        except _failures() as error:
            template, cause = "Spark did not start with {given}: {cause}", _cause(str(error))
            raise OptionError(Message(template, given=_given(master), cause=cause)) from None


def _refuse_connect(master: str | None) -> None:
    """Look at all that makes PySpark choose Spark Connect, which has no RDDs, before it dials."""
    from pyspark.util import default_api_mode, is_remote_only

    cause: Text
    if master is not None and master.startswith("sc://"):
        cause = Message("{given} is an address of it: give the master's.", given=_given(master))
    elif "SPARK_REMOTE" in os.environ:
        cause = "SPARK_REMOTE asks for it: unset that."
    elif "SPARK_CONNECT_MODE_ENABLED" in os.environ or is_remote_only():
        cause = "This process uses it: run offbeat in one that has a classic session."
    elif (os.environ.get("SPARK_API_MODE") or default_api_mode()).lower() == "connect":
        cause = "It is PySpark's mode here: set SPARK_API_MODE=classic."
    else:
        return
    raise OptionError(joined(["offbeat cannot run on Spark Connect.", cause]))


def _given(master: str | None) -> Message:
    command = Message("{--master} {master}", master=master)
    return per_interface(command=command, python=f"`Paths(master={master!r})`")


def _check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=Path(home, "bin") if home else None):
        raise OptionError(_JAVA)


def _start_java(master: str) -> None:
    """Keep what Java prints, such as its warning of incubator modules, for when it fails."""
    from pyspark import SparkConf, SparkContext
    from pyspark.errors import PySparkRuntimeError
    from pyspark.java_gateway import launch_gateway

    if SparkContext._gateway is not None:
        return
    conf = SparkConf().setMaster(master).setAll(list(_settings(master).items()))
    with TemporaryFile("a+", errors="replace") as printed:
        try:
            gateway = launch_gateway(conf, {"stderr": printed})  # type: ignore[no-untyped-call]
        except PySparkRuntimeError:
            printed.seek(0)
            said = "".join(line for line in printed if not line.startswith("WARNING"))
            template = "Spark did not start with {given}: {cause} Check that address. {java}"
            cause = _cause(said or "Java stopped")
            raise OptionError(
                Message(template, given=_given(master), cause=cause, java=_JAVA)
            ) from None
    SparkContext._ensure_initialized(gateway=gateway)


def _settings(master: str) -> dict[str, str]:
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.driver.defaultJavaOptions": f"-Dlog4j2.configurationFile={_LOGGING.as_uri()}",
        "spark.executorEnv.POLARS_MAX_THREADS": "1",  # Spark runs a task on each core
    }
    if master.startswith("local"):
        settings |= dict.fromkeys(["spark.driver.host", "spark.driver.bindAddress"], "127.0.0.1")
    return settings


@contextmanager
def _this_python(local: bool) -> Iterator[None]:
    """Workers on this machine would otherwise run whichever `python3` is on the PATH."""
    wanted = {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"} if local else {}
    added = {name: value for name, value in wanted.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]


def setting(context: SparkContext, name: str, default: int) -> int:
    """Read one of offbeat's own numbers from Spark's configuration."""
    text = str(session(context.master).conf.get(name, str(default)))
    if not text.isdecimal() or int(text) < 1:
        raise OptionError(f"{name} must be a whole number of at least 1, not {text!r}.")
    return int(text)


@contextmanager
def supervised(context: SparkContext) -> Iterator[None]:
    """Cancel the jobs started here on Ctrl-C, and turn their failures into plain errors."""
    tag = f"offbeat-{uuid.uuid4()}"
    context.addJobTag(tag)
    try:
        with _without_pandas_warning():
            yield
    except BaseException as error:
        if _follows_ctrl_c(error):
            _cancel(context, tag)
            raise KeyboardInterrupt from None
        context.removeJobTag(tag)
        if isinstance(error, _failures()):
            raise _explained(str(error)) from error
        raise
    context.removeJobTag(tag)


def _follows_ctrl_c(error: BaseException | None) -> bool:
    """On Ctrl-C, Py4J has Java close its connections, and PySpark's own cleanup can then fail."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None


def _cancel(context: SparkContext, tag: str) -> None:
    from py4j.protocol import Py4JError

    for _ in range(10):  # a new connection can be closed with the old
        with suppress(Py4JError):
            context.cancelJobsWithTag(tag)
            context.removeJobTag(tag)
            return
        time.sleep(0.05)


@contextmanager
def _without_pandas_warning() -> Iterator[None]:
    """PySpark warns of pandas 3 wherever Arrow is used. No frame here passes through pandas."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        yield


def _failures() -> tuple[type[Exception], ...]:
    from py4j.protocol import Py4JJavaError
    from pyspark.errors import PySparkException

    return Py4JJavaError, PySparkException


def for_trace(error: OffbeatError) -> OffbeatError:
    """Prepare an error to be raised in a task, from which only its trace reaches the driver."""
    kind = next(name for name, kind in _ERRORS.items() if isinstance(error, kind))
    wordings = {interface.value: worded(error.message, interface) for interface in Interface}
    # JSON and not a pickle, since a trace may also quote the user's data.
    error.add_note(_TRACED + json.dumps([kind, wordings]))
    return error


def _from_trace(text: str) -> OffbeatError | None:
    if line := re.search(rf"(?m)^\s*{_TRACED}(.+)$", text):
        with suppress(ValueError, KeyError, TypeError):
            kind, wordings = json.loads(line[1])
            return _ERRORS[kind](per_interface(**wordings))
    return None


def _explained(text: str) -> OffbeatError:
    """Give our own error from a failed job's trace, or a cure for one of Spark's."""
    if own := _from_trace(text):
        return own
    if lacking := re.search(r"No module named '(\w+)", text):
        return OptionError(f"Spark's workers lack the package {lacking[1]}. {_WORKERS}")
    if re.search("PYTHON_VERSION_MISMATCH|Cannot run program|PACKAGE_NOT_INSTALLED", text):
        return OptionError(f"Spark's workers cannot run offbeat: {_cause(text)} {_WORKERS}")
    if re.search("OutOfMemoryError|MemoryError|maxResultSize|worker exited unexpectedly", text):
        return LimitError(
            f"Spark seems to have run out of memory: {_cause(text)} "
            "Lower spark.offbeat.taskSize, raise the thresholds, or give Spark more memory."
        )
    if re.search("DecompressorStream|GzipDecompressor|ZlibDecompressor", text):
        return InputError(f"A compressed file is damaged: {_cause(text)}")
    return InputError(f"Spark failed: {_cause(text)}")


def _cause(text: str) -> str:
    """Pick the telling line of a Java or Python trace."""
    causes = re.findall(r"(?m)^(?:: |Caused by: )?[\w.$]+(?:Error|Exception): (.+)$", text)
    line = causes[-1] if causes else text.strip().partition("\n")[0]
    return str(line[:_LONGEST_CAUSE]).rstrip(". ") + "."
