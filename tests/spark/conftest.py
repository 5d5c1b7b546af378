import os
import shutil

import pytest

from offbeat.spark.session import session

# Two cores, and a second attempt for a task that fails.
MASTER = "local[2,2]"
# Jobs this short never repay Java's optimising compiler, its concurrent collector, or its verifier.
JAVA = (
    "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC -Xmn256m"
    " -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
)


@pytest.fixture(scope="session")
def needs_spark():
    pytest.importorskip("pyspark", reason="PySpark is not installed", exc_type=ImportError)
    if not shutil.which("java"):
        pytest.skip("Java is not installed")
    executors = f'"-Dspark.executor.extraJavaOptions={JAVA}"'
    os.environ.setdefault("SPARK_SUBMIT_OPTS", f"{JAVA} {executors}")


@pytest.fixture(scope="package")
def spark(needs_spark):
    with pytest.MonkeyPatch.context() as patch:  # the test of separate executors keeps Spark's own
        daemon = " -Dspark.python.daemon.module=tests.spark.daemon"
        patch.setenv("SPARK_SUBMIT_OPTS", os.environ["SPARK_SUBMIT_OPTS"] + daemon)
        started = session(MASTER)
    started.conf.set("spark.sql.shuffle.partitions", "2")
    yield started
    started.stop()


@pytest.fixture
def configured(spark):
    """Change some of Spark's settings, until the test ends."""
    changed = []

    def configure(**settings):
        for name, value in settings.items():
            changed.append(name if "." in name else f"spark.offbeat.{name}")
            spark.conf.set(changed[-1], str(value))

    yield configure
    for name in changed:
        spark.conf.unset(name)
