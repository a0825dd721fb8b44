"""Spark with two executor processes, compared with the vitgen command."""

import gzip
import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import vitgen
from support import EXECUTABLE, ROOT, ReferenceModel, create_random_model, run_doctests, run_python

MASTER = "local-cluster[2,1,1024]"
SPARK_OPTIONS = {
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.default.parallelism": "2",
    # The jobs are too short to amortize code generation, the optimizing JIT or parallel GC.
    "spark.sql.codegen.wholeStage": "false",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
}
# Nothing emits T, so a sequence with one is impossible.
CONVERGING_MODEL = ReferenceModel(
    np.array([0.5, 0.3, 0.2]),
    np.array([[0.95, 0.03, 0.02], [0.04, 0.9, 0.06], [0.013, 0.007, 0.98]]),
    np.array([[0.71, 0.19, 0.1, 0], [0.13, 0.62, 0.25, 0], [0.17, 0.22, 0.61, 0]]),
    np.array([1, 0.5, 0.25]),
)
# Two disconnected components, so the transfer matrices never converge to rank one.
NONCONVERGING_MODEL = ReferenceModel(
    np.full(4, 0.25),
    np.kron(np.eye(2), [[0.9, 0.1], [0.2, 0.8]]),
    np.array([[0.5, 0.3, 0.2, 0], [0.2, 0.3, 0.5, 0], [0.5, 0.2, 0.3, 0], [0.2, 0.5, 0.3, 0]]),
)


@pytest.fixture(scope="module", autouse=True)
def environment():
    import pyspark

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_HOME", str(Path(pyspark.__file__).parent))
        patch.setenv("SPARK_SCALA_VERSION", "2.13")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        yield


@pytest.fixture(scope="module")
def spark(environment):
    from pyspark.sql import SparkSession

    with socket.create_server(("127.0.0.1", 0)) as server:
        free_port = server.getsockname()[1]
    options = SPARK_OPTIONS | {
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": free_port,
    }
    session = SparkSession.builder.master(MASTER).config(map=options).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    yield session
    session.stop()


def sample_bases(rng, length):
    """Returns runs of one base, with noise."""
    runs = np.repeat(rng.integers(3, size=length), rng.integers(1, 60, size=length))[:length]
    return "".join(
        np.array(list("ACG"))[
            np.where(rng.random(length) < 0.3, rng.integers(3, size=length), runs)
        ]
    )


def create_skewed_sequences():
    rng = np.random.default_rng(1)
    sequences = {
        f"short{i}": sample_bases(rng, length) for i, length in enumerate(rng.integers(1, 90, 60))
    }
    long = sample_bases(rng, 9000)
    return sequences | {
        "long": long,
        "empty": "",
        "impossible": "ACT",
        "impossible_at_end": long[:2500] + "TA",
        "constant": "G" * 4000,
    }


def check_results(model, sequences, results):
    assert sorted(name for name, _, _ in results) == sorted(sequences)
    for name, log_prob, path in results:
        if sequences[name]:
            model.check_result(
                np.array(["ACGT".index(base) for base in sequences[name]]), log_prob, path
            )
        else:
            assert (log_prob, path) == (0, [])


def concatenate_chunks(rows):
    """Returns one result for each sequence."""
    results = {}
    for name, offset, log_prob, path in sorted(map(tuple, rows)):
        _, sequence_log_prob, states = results.setdefault(name, (name, log_prob, []))
        assert sequence_log_prob == log_prob and (offset == len(states) or log_prob == -np.inf)
        states.extend(path)
    return list(results.values())


def split_into_chunks(sequences, size):
    return [
        (name, offset, text[offset : offset + size])
        for name, text in sequences.items()
        for offset in range(0, len(text) or 1, size)
    ]


def write_model(path, model, **names):
    tables = {key: table.tolist() for key, table in vars(model).items() if table is not None}
    path.write_text(json.dumps(tables | {"alphabet": list("ACGT")} | names))
    return path


def test_skewed_lengths_give_one_row_per_sequence(spark):
    sequences = create_skewed_sequences()
    frame = spark.createDataFrame(list(sequences.items()), "name string, sequence string")
    result = vitgen.spark.decode(CONVERGING_MODEL.compile(alphabet="ACGT"), frame, chunk_size=700)
    assert result.columns == ["name", "log_prob", "path"]
    check_results(CONVERGING_MODEL, sequences, result.collect())


def test_unordered_chunks_with_mixed_case_columns_on_a_nonconverging_model(spark):
    sequences = create_skewed_sequences()
    rows = [*split_into_chunks(sequences, 1100)[::-1], ("long", 1100, "")]
    frame = spark.createDataFrame(rows, "NAME string, Offset int, Symbols string")
    result = vitgen.spark.decode(
        NONCONVERGING_MODEL.compile(alphabet="ACGT"), frame, chunk_size=800
    )
    check_results(NONCONVERGING_MODEL, sequences, concatenate_chunks(result.collect()))


def test_partitions_are_balanced_by_length(spark):
    from pyspark.sql import functions

    rng = np.random.default_rng(2)
    rows = [(str(i), rng.integers(3, size=900 if i % 2 else 5).tolist()) for i in range(60)]
    frame = spark.createDataFrame(rows, "name string, sequence array<tinyint>").coalesce(1)
    result = vitgen.spark.decode(CONVERGING_MODEL.compile(), frame, chunk_size=1000)
    decoded = result.withColumn("part", functions.spark_partition_id()).collect()
    loads = np.bincount([row.part for row in decoded], [len(row.path) for row in decoded])
    assert len(decoded) == 60 and len(loads) == 2 and loads.max() < 1.1 * loads.min()
    for row in decoded:
        CONVERGING_MODEL.check_result(rows[int(row.name)][1], row.log_prob, row.path)


def test_per_step_scores(spark):
    rng = np.random.default_rng(3)
    model, scores = create_random_model(rng, 3), rng.normal(size=(500, 3))
    rows = [("long", scores.tolist()), ("short", scores[:9].tolist())]
    frame = spark.createDataFrame(rows, "name string, sequence array<array<double>>")
    results = concatenate_chunks(
        vitgen.spark.decode(model.compile(), frame, chunked=True, chunk_size=99).collect()
    )
    for (_, log_prob, path), steps in zip(results, (scores, scores[:9]), strict=True):
        model.check_result(steps, log_prob, path)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("x", 0, "ACG"), ("x", 4, "AC")], "'x': a chunk is missing, from offset 3 up to 4"),
        ([("x", 2, "ACG")], "'x': a chunk is missing, from offset 0 up to 2"),
        ([("x", 0, "ACG"), ("x", 2, "AC")], "'x': the chunk at offset 2 overlaps"),
        ([("x", 0, "ACG"), ("x", 0, "ACG")], "'x': the chunk at offset 0 overlaps"),
        ([("x", 0, None)], "'x': a row has a null"),
        ([("x", 0, "ACG"), ("x", 3, "A?")], "'x', in the chunk at offset 3: .*\\?"),
    ],
)
def test_an_error_names_its_sequence(spark, rows, message):
    frame = spark.createDataFrame(
        [("good", 0, "AC"), *rows], "name string, offset long, symbols string"
    )
    with pytest.raises(vitgen.Error, match=message):
        vitgen.spark.decode(CONVERGING_MODEL.compile(alphabet="ACGT"), frame)


def write_fasta(path):
    """Writes CRLF, a byte-order mark, long headers, comments, and repeated and missing names."""
    records = [
        *create_skewed_sequences().items(),
        ("", "AC" * 900 + "G" * 700),
        ("long", "C" * 1500),
    ]
    lines = ["\ufeff; a comment"]
    for name, text in records:
        lines.append(f">{name} {'ACGT ' * 200 * (len(text) % 7 == 0)}" if name else ">")
        width = 4000 if name == "constant" else 60
        lines += [text[first : first + width] for first in range(0, len(text), width)]
    path.write_bytes("\r\n".join(lines).encode())
    return path


def read_parts(directory):
    return b"".join(part.read_bytes() for part in sorted(directory.glob("part-*")))


def run_bed_command(*files):
    return subprocess.check_output([EXECUTABLE, "decode", *files, "--report", "bed", "-q"])


def test_fasta_to_bed_gives_the_bytes_of_the_command(spark, tmp_path):
    model = write_model(tmp_path / "model.json", CONVERGING_MODEL, labels=["ac", "ac", "g"])
    fasta, constant = write_fasta(tmp_path / "input.fa"), tmp_path / "constant.fa"
    # The second partition starts in the middle of this file's one run.
    constant.write_text(">middle\n" + "G" * 5000)
    source = vitgen.spark.Fasta(spark, fasta, constant, fasta)
    vitgen.spark.write_bed(vitgen.compile(model), source, tmp_path / "out", chunk_size=613)
    assert (tmp_path / "out" / "part-000001-0.bed").read_text() == "middle\t0\t5000\tg\n"
    assert read_parts(tmp_path / "out") == run_bed_command(model, fasta, constant, fasta)


def test_compressed_files_and_fastq_from_a_glob_to_a_hadoop_uri(spark, tmp_path):
    model = write_model(tmp_path / "model.json", CONVERGING_MODEL)
    fasta = write_fasta(tmp_path / "part2.fa")
    (tmp_path / "part1.fa.gz").write_bytes(gzip.compress(fasta.read_bytes()))
    # The first record ends exactly at the end of a block.
    records = {"exact": "A" * 613} | create_skewed_sequences()
    (tmp_path / "part3.fq").write_text(
        "".join(f"@{name}\n{text}\n+\n{'@' * len(text)}\n" for name, text in records.items())
    )
    source = vitgen.spark.Fasta(spark, f"file:{tmp_path}/part?.{{fa*,fq}}")
    vitgen.spark.write_bed(vitgen.compile(model), source, f"file:{tmp_path}/out", chunk_size=613)
    assert read_parts(tmp_path / "out") == run_bed_command(model, *sorted(tmp_path.glob("part*")))


def test_chunks_without_an_offset_column_are_an_error(spark):
    frame = spark.createDataFrame([("x", 0, "AC")], "name string, start int, symbols string")
    with pytest.raises(vitgen.Error, match="expected name and sequence, or name, offset"):
        vitgen.spark.decode(CONVERGING_MODEL.compile(alphabet="ACGT"), frame)


def test_locations_are_parsed_as_in_spark():
    from vitgen.spark._locations import Location, parse_encoded_uri, parse_location

    for text in ("/data/a%20b?", "file:/data/a%20b?", "FILE:///data//a%20b?/"):
        assert parse_location(text) == Location("file", "", "/data/a%20b?")
    assert parse_location("chr1:5").path == str(Path.cwd() / "chr1:5")
    assert str(parse_location("s3a://bucket/x/")) == "s3://bucket/x"
    assert parse_location("s3://bucket/x?region=local").query == "region=local"
    with pytest.raises(vitgen.Error, match="has the host 'data'"):
        parse_location("file://data/x")
    input_file = parse_encoded_uri("s3a://in/my%20data/x.fa")
    assert parse_location("s3://in/my data").is_parent_of(input_file)
    for text in ("s3://out/my data", "gs://in/my data", "/my data", "s3://in/"):
        assert not parse_location(text).is_parent_of(input_file)


def test_locations_are_completed_from_the_hadoop_configuration(spark):
    from vitgen.spark._locations import resolve_location

    options = {
        "fs.defaultFS": "hdfs://127.0.0.1:9000",
        "fs.s3a.endpoint": "http://127.0.0.1:1",
        "fs.s3a.access.key": "dummy",
        "fs.s3a.bucket.out.access.key": "dummy-out",
        "fs.s3a.secret.key": "dummy-secret",
    }
    for key, value in options.items():
        spark.conf.set(key, value)
    try:
        hdfs, s3 = (resolve_location(spark, "path", uri) for uri in ("hdfs:/x", "s3a://out/x"))
    finally:
        for key in options:
            spark.conf.unset(key)
    assert str(hdfs) == "hdfs://127.0.0.1:9000/x"
    assert s3.s3_options == {
        "access_key": "dummy-out",
        "secret_key": "dummy-secret",
        "endpoint_override": "127.0.0.1:1",
        "scheme": "http",
    }
    assert "dummy" not in repr(s3)


def test_globs_and_directories_are_expanded(tmp_path):
    from vitgen.spark._glob import expand_location
    from vitgen.spark._locations import parse_location

    def expand(pattern):
        files = expand_location(parse_location(f"{tmp_path}/{pattern}"))
        return [str(Path(file.path).relative_to(tmp_path)) for file in files]

    for name in ("a/1.fa", "a/2.fa", "a/_SUCCESS", "a/.1.fa.crc", "b/1.fa", "b/[1].fa"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert expand("a") == expand("a/*") == expand("[^b]") == ["a/1.fa", "a/2.fa"]
    assert expand("*/1.fa") == expand("{b,a,c}/1.fa") == ["a/1.fa", "b/1.fa"]
    assert expand("b/[1].fa") == ["b/[1].fa"]
    with pytest.raises(vitgen.Error, match=r"\*\.fq: no file"):
        expand("a/*.fq")


@pytest.mark.parametrize(("chunk_size", "options"), [(20, []), (140, []), (140, ["--label-gaps"])])
def test_bed_omits_runs_of_n_across_chunks(spark, tmp_path, chunk_size, options):
    model, fasta = write_model(tmp_path / "model.json", CONVERGING_MODEL), tmp_path / "input.fa"
    text = "".join("N" * count + "ACGGA" * 8 for count in [100, 99, 100, 20, 400, 101]) + "N" * 100
    fasta.write_text(f">long\n{text}\n>short\nA{'N' * 100}G\n")
    expected = run_bed_command(model, fasta, *options)
    assert expected.startswith(b"long\t0\t" if options else b"long\t100\t")
    decoder, source = vitgen.compile(model), vitgen.spark.Fasta(spark, fasta)
    vitgen.spark.write_bed(
        decoder, source, tmp_path / "out", chunk_size=chunk_size, label_gaps=bool(options)
    )
    assert read_parts(tmp_path / "out") == expected


def test_scattered_chunks_to_bed_give_the_rows_of_the_command(spark, tmp_path):
    model, sequences = (
        write_model(tmp_path / "model.json", CONVERGING_MODEL),
        create_skewed_sequences(),
    )
    fasta = tmp_path / "input.fa"
    fasta.write_text("".join(f">{name}\n{text}\n" for name, text in sequences.items()))
    rows = split_into_chunks(sequences, 700)
    frame = spark.createDataFrame(rows[::2] + rows[1::2], "name string, offset int, symbols string")
    vitgen.spark.write_bed(vitgen.compile(model), frame, tmp_path / "out", chunk_size=300)
    expected = run_bed_command(model, fasta).splitlines()
    assert len(expected) > 100
    assert sorted(read_parts(tmp_path / "out").splitlines()) == sorted(expected)


def test_an_earlier_output_is_replaced_only_on_request_and_on_success(spark, tmp_path):
    from pyarrow import parquet

    decoder, output, fasta = (
        CONVERGING_MODEL.compile(alphabet="ACGT"),
        tmp_path / "out",
        tmp_path / "in.fa",
    )
    output.mkdir()
    existing_files = {"part-00007.parquet": "old", "_SUCCESS": "", "_notes": "mine"}
    for name, text in existing_files.items():
        (output / name).write_text(text)
    fasta.write_text("")
    source = vitgen.spark.Fasta(spark, fasta)
    with pytest.raises(vitgen.Error, match="not empty"):
        vitgen.spark.write_parquet(decoder, source, output)
    with pytest.raises(vitgen.Error, match="contains the job's input"):
        vitgen.spark.write_parquet(decoder, source, tmp_path, overwrite=True)
    invalid_frame = spark.createDataFrame([("x", "AC?")], "name string, sequence string")
    with pytest.raises(vitgen.Error, match=r"^sequence 'x'"):
        vitgen.spark.write_parquet(decoder, invalid_frame, output, overwrite=True)
    assert {file.name: file.read_text() for file in output.iterdir()} == existing_files

    vitgen.spark.write_parquet(decoder, source, output.as_uri(), overwrite=True)
    assert {file.name for file in output.iterdir()} == {"part-000000.parquet", "_SUCCESS", "_notes"}
    assert parquet.read_table(output).column_names == ["name", "offset", "log_prob", "path"]


def test_the_examples_in_the_manual(spark):
    assert run_doctests("spark.md", spark=spark) > 4


def test_results_are_the_same_after_an_executor_is_killed(spark, tmp_path):
    sequences = create_skewed_sequences()
    frame = spark.createDataFrame(list(sequences.items()), "name string, sequence string").coalesce(
        1
    )
    result = vitgen.spark.decode(
        NONCONVERGING_MODEL.compile(alphabet="ACGT"), frame, chunked=True, chunk_size=500
    )
    marker_path = tmp_path / "killed"

    def kill_own_executor_once(batches):
        for batch_index, batch in enumerate(batches):
            if batch_index == 2 and not marker_path.exists():
                # A worker's parent is PySpark's daemon, whose parent is the executor.
                executor = int(
                    Path(f"/proc/{os.getppid()}/stat").read_text().rsplit(")")[-1].split()[1]
                )
                assert (
                    b"CoarseGrainedExecutorBackend"
                    in Path(f"/proc/{executor}/cmdline").read_bytes()
                )
                marker_path.touch(exist_ok=False)
                os.kill(executor, signal.SIGKILL)
            yield batch

    expected = sorted(result.collect())
    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 5)
    try:
        actual = sorted(result.mapInArrow(kill_own_executor_once, result.schema).collect())
    finally:
        spark.conf.unset("spark.sql.execution.arrow.maxRecordsPerBatch")
    assert marker_path.exists()
    assert actual == expected
    check_results(NONCONVERGING_MODEL, sequences, concatenate_chunks(actual))


def test_a_spark_connect_session(spark, tmp_path):
    model = write_model(tmp_path / "model.json", CONVERGING_MODEL)
    fasta = write_fasta(tmp_path / "input.fa")
    port = spark.conf.get("spark.connect.grpc.binding.port")
    output = run_python(
        f"""
        import vitgen
        from pyspark.sql import SparkSession
        spark = SparkSession.builder.remote("sc://127.0.0.1:{port}").getOrCreate()
        decoder = vitgen.compile("{model}")
        source = vitgen.spark.Fasta(spark, "{fasta}")
        vitgen.spark.write_bed(decoder, source, "{tmp_path}/out", chunk_size=613)
        columns = "name string, offset int, symbols string"
        frame = spark.createDataFrame([("x", 0, "AAAA"), ("x", 4, "AA")], columns)
        print(vitgen.spark.decode(decoder, frame, chunked=False).first().path)
        try:
            frame = spark.createDataFrame([("x", 0, "A?")], columns)
            vitgen.spark.write_parquet(decoder, frame, "{tmp_path}/failed")
        except vitgen.Error as error:
            print(str(error).partition(":")[0])
        """,
        timeout=600,
    )
    assert output.splitlines() == ["[0, 0, 0, 0, 0, 0]", "sequence 'x'"]
    assert read_parts(tmp_path / "out") == run_bed_command(model, fasta)


def test_spark_submit_from_parquet_to_parquet(tmp_path):
    import pyarrow as pa
    from pyarrow import parquet

    sequences = create_skewed_sequences()
    parquet.write_table(
        pa.table({"name": list(sequences), "sequence": list(sequences.values())}),
        tmp_path / "in.parquet",
    )
    settings = [
        argument
        for key, value in SPARK_OPTIONS.items()
        for argument in ("--conf", f"{key}={value}")
    ]
    subprocess.run(
        [
            *(Path(sys.executable).with_name("spark-submit"), "--master", "local[2]", *settings),
            ROOT / "python" / "scripts" / "vitgen_spark.py",
            *(write_model(tmp_path / "model.json", CONVERGING_MODEL), tmp_path / "in.parquet"),
            *("-o", tmp_path / "out", "--chunk-size", "2000"),
        ],
        check=True,
    )
    rows = parquet.read_table(tmp_path / "out").to_pylist()
    check_results(CONVERGING_MODEL, sequences, concatenate_chunks(row.values() for row in rows))
