"""Paths and URIs, which are parsed as Spark parses them and opened with PyArrow."""

from __future__ import annotations

import posixpath
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from pyarrow import ArrowException, fs
from pyspark.sql import SparkSession

from vitgen._arrays import convert_to_path
from vitgen._core import Error
from vitgen.spark._session import get_hadoop_option

#: scheme:/path or scheme://authority/path. A query holds PyArrow's options; any other `?` is part
#: of the path.
_URI = re.compile(
    r"(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*):(?=/)(//(?P<authority>[^/]*))?"
    r"(?P<path>.*?)(\?(?P<query>\w+=.*))?",
    re.DOTALL,
)
_SCHEME_ALIASES = {"s3a": "s3", "s3n": "s3"}
#: The arguments of S3FileSystem, by the suffix of the corresponding fs.s3a key.
_S3_ARGUMENTS = {
    "access.key": "access_key",
    "secret.key": "secret_key",
    "session.token": "session_token",
    "endpoint": "endpoint_override",
    "endpoint.region": "region",
}
#: libhdfs's name for the file system in fs.defaultFS.
_DEFAULT_HDFS_AUTHORITY = "default"


@dataclass(frozen=True)
class Location:
    scheme: str
    authority: str
    #: Absolute, normalized and not percent-encoded.
    path: str
    query: str = field(default="", compare=False, repr=False)
    #: The arguments of S3FileSystem from Spark's configuration. They may include credentials.
    s3_options: dict[str, str] = field(default_factory=dict, compare=False, repr=False)

    def __str__(self) -> str:
        return (
            self.path if self.scheme == "file" else f"{self.scheme}://{self.authority}{self.path}"
        )

    def join_path(self, name: str) -> Location:
        return replace(self, path=posixpath.join(self.path, name))

    def is_parent_of(self, other: Location) -> bool:
        """HDFS authorities are compared by host, as the port or all of it may be implicit."""
        hosts = {location.authority.partition(":")[0] for location in (self, other)}
        is_default_host = self.scheme == "hdfs" and _DEFAULT_HDFS_AUTHORITY in hosts
        has_same_root = self.scheme == other.scheme and (len(hosts) == 1 or is_default_host)
        return has_same_root and posixpath.dirname(other.path) == self.path

    @contextmanager
    def open_filesystem(self) -> Iterator[tuple[Any, str]]:
        """Yields the file system and the path in it. I/O errors are raised as Error."""
        try:
            if self.scheme == "file":
                yield fs.LocalFileSystem(), self.path
            elif self.s3_options:
                yield fs.S3FileSystem(**self.s3_options), self.authority + self.path.rstrip("/")
            else:
                query = f"?{self.query}" if self.query else ""
                uri = f"{self.scheme}://{self.authority}{quote(self.path)}{query}"
                yield fs.FileSystem.from_uri(uri)
        except (OSError, ArrowException) as error:
            raise Error(f"{self}: {error}") from None

    @contextmanager
    def open_file(self) -> Iterator[Any]:
        """Opens the file for random access, without decompression."""
        with self.open_filesystem() as (filesystem, path), filesystem.open_input_file(path) as file:
            yield file

    @contextmanager
    def open_local_path(self) -> Iterator[str]:
        """Yields the file's local path, or that of a temporary copy with the same name."""
        if self.scheme == "file":
            yield self.path
            return
        with tempfile.TemporaryDirectory(prefix="vitgen-") as directory:
            local_path = Path(directory, posixpath.basename(self.path))
            with self.open_file() as source, local_path.open("wb") as destination:
                shutil.copyfileobj(source, destination, 1 << 24)
            try:
                yield str(local_path)
            except Error as error:
                raise Error(str(error).replace(str(local_path), str(self))) from None


def parse_location(text: str) -> Location:
    """Parses a local path or a URI. As in Hadoop, the path of a URI is not percent-decoded."""
    if (match := _URI.fullmatch(text)) is None:
        return Location("file", "", str(Path(text).resolve()))
    scheme, authority = match["scheme"].lower(), match["authority"] or ""
    if scheme == "file":
        if authority not in ("", "localhost"):
            raise Error(f"{text} has the host {authority!r}; write a local URI as file:///path")
        return Location("file", "", str(Path(text[match.start("path") :] or "/").resolve()))
    path = posixpath.normpath("/" + match["path"].lstrip("/"))
    return Location(_SCHEME_ALIASES.get(scheme, scheme), authority, path, match["query"] or "")


def parse_encoded_uri(uri: str) -> Location:
    """Parses an element of `DataFrame.inputFiles`."""
    return parse_location(unquote(uri))


def resolve_location(spark: SparkSession, argument: str, path: object) -> Location:
    """Parses `path`, and completes it from the session's Hadoop configuration."""
    location = parse_location(convert_to_path(argument, path))
    if location.scheme == "hdfs" and not location.authority:
        default = _URI.fullmatch(get_hadoop_option(spark, "fs.defaultFS") or "")
        authority = default["authority"] if default and default["scheme"] == "hdfs" else None
        return replace(location, authority=authority or _DEFAULT_HDFS_AUTHORITY)
    if location.scheme == "s3" and not location.query:
        return replace(location, s3_options=_read_s3_options(spark, location.authority))
    return location


def _read_s3_options(spark: SparkSession, bucket: str) -> dict[str, str]:
    def read_option(suffix: str) -> str | None:
        bucket_value = get_hadoop_option(spark, f"fs.s3a.bucket.{bucket}.{suffix}")
        return bucket_value or get_hadoop_option(spark, f"fs.s3a.{suffix}")

    options = {name: value for key, name in _S3_ARGUMENTS.items() if (value := read_option(key))}
    if endpoint := options.get("endpoint_override"):
        scheme, _, options["endpoint_override"] = endpoint.rstrip("/").rpartition("://")
        uses_tls = (read_option("connection.ssl.enabled") or "true").lower() == "true"
        options["scheme"] = scheme or ("https" if uses_tls else "http")
    return options
