"""Session operations that work in both classic Spark and Spark Connect, which has no context."""

from __future__ import annotations

import pickle
import re
from functools import lru_cache
from typing import Any, Generic, Protocol, TypeVar

from pyspark import cloudpickle
from pyspark.errors import PythonException
from pyspark.sql import DataFrame, SparkSession, functions

from vitgen._core import Error

T_co = TypeVar("T_co", covariant=True)


class Shared(Protocol[T_co]):
    """A value that tasks can read."""

    @property
    def value(self) -> T_co: ...


@lru_cache(maxsize=4)
def _deserialize_value(serialized: bytes) -> Any:
    return pickle.loads(serialized)


class _SerializedValue(Generic[T_co]):
    """A value that travels in each task's closure. A worker deserializes it once."""

    def __init__(self, value: T_co) -> None:
        self._serialized: bytes = cloudpickle.dumps(value)

    @property
    def value(self) -> T_co:
        return _deserialize_value(self._serialized)  # type: ignore[no-any-return]


def _is_connect_session(spark: SparkSession) -> bool:
    return type(spark).__module__.startswith("pyspark.sql.connect")


def share_value(spark: SparkSession, value: T_co) -> Shared[T_co]:  # type: ignore[misc]
    if _is_connect_session(spark):
        return _SerializedValue(value)
    return spark.sparkContext.broadcast(value)  # type: ignore[no-any-return]


def get_default_parallelism(spark: SparkSession) -> int:
    if not _is_connect_session(spark):
        return int(spark.sparkContext.defaultParallelism)
    # Spark divides a range into this many partitions.
    partition_ids = spark.range(1 << 20).select(functions.spark_partition_id().alias("partition"))
    return int(partition_ids.agg(functions.max("partition")).first()[0]) + 1


def get_hadoop_option(spark: SparkSession, key: str) -> str | None:
    """Returns the value that Spark's own readers and writers would use."""
    value = spark.conf.get(key, None)
    if value is None and not _is_connect_session(spark):
        value = spark.sparkContext._jsc.hadoopConfiguration().get(key)
    return value or spark.conf.get(f"spark.hadoop.{key}", None) or None


def collect_rows(frame: DataFrame) -> list[Any]:
    """Collects `frame`, and re-raises an executor's Error without Spark's stack traces."""
    try:
        return list(frame.collect())
    except PythonException as exception:
        if match := re.search(r"^vitgen\.Error: (.*)", str(exception), re.MULTILINE):
            raise Error(match[1]) from None
        raise
