"""Starting Spark: quiet and quick on one machine, and as the cluster has it under spark-submit."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyspark
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from searoom.conf.engine import Spark
from searoom.conf.errors import UserError

SEDONA = "org.apache.sedona:sedona-spark-shaded-4.1_2.13:1.9.1"

_DEFAULTS = {
    "spark.app.name": "searoom",
    "spark.ui.showConsoleProgress": "false",
    # A shuffled row is a block of floats, which compresses too little to repay the time.
    "spark.shuffle.compress": "false",
    # A task has one core.
    "spark.executorEnv.OMP_NUM_THREADS": "1",
    "spark.executorEnv.OPENBLAS_NUM_THREADS": "1",
}
_ONE_MACHINE = {
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "2g",
}
# This JVM only schedules and passes bytes along, so its optimising compiler would take more time than it saves.
_LIGHT_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"
_QUIET_JVM = f"-Dlog4j2.configurationFile={(Path(__file__).parent / 'log4j2.properties').as_uri()}"


@contextmanager
def spark_context(settings: Spark, sedona: bool = False) -> Iterator[SparkContext]:
    """The running context, or a new one that stops on leaving. Ask for `sedona` if zones will be joined."""
    running = SparkContext._active_spark_context
    if running is not None:
        yield running
        return
    context = _start(settings, sedona)
    try:
        yield context
    finally:
        context.stop()


def sql_session(context: SparkContext) -> SparkSession:
    """The context's DataFrame side. It takes seconds to warm up, so ask only where it is used."""
    session = SparkSession.builder.getOrCreate()
    session.conf.set("spark.sql.session.timeZone", "UTC")
    if context.master.startswith("local"):
        session.conf.set("spark.sql.shuffle.partitions", 2 * context.defaultParallelism)
    return session


def _start(settings: Spark, sedona: bool) -> SparkContext:
    os.environ["SCARF_NO_ANALYTICS"] = "true"  # or Sedona reports its use
    if "PYSPARK_GATEWAY_PORT" in os.environ:  # spark-submit has started the JVM
        SparkContext._ensure_initialized()
        conf = SparkConf()
        for key, value in (_DEFAULTS | settings.conf).items():
            conf.setIfMissing(key, value)
        return SparkContext(conf=conf)
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise UserError("Spark needs Java 17 or 21: install it (on Debian, openjdk-17-jre-headless) or set JAVA_HOME.")
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_HOME", str(Path(pyspark.__file__).parent))
    os.environ.setdefault("SPARK_SCALA_VERSION", "2.13")
    values = _DEFAULTS | {"spark.master": settings.master, "spark.driver.extraJavaOptions": _QUIET_JVM}
    if settings.master.startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        values |= _ONE_MACHINE
        if not sedona:
            values["spark.driver.extraJavaOptions"] += f" {_LIGHT_JVM}"
    if sedona:
        values |= {"spark.jars": settings.sedona_jar} if settings.sedona_jar else {"spark.jars.packages": SEDONA}
    return SparkContext(conf=SparkConf().setAll(list((values | settings.conf).items())))
