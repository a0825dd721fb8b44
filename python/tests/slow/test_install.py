"""Installation with pip, into new virtual environments outside the checkout."""

import json
import os
import subprocess
import sys
import venv
import zipfile

import pytest
from support import ROOT, WEATHER

DECODE_SCRIPT = """
import vitgen
print(vitgen.compile("weather.json", engine="generated").decode("walk shop clean")[1])
"""


@pytest.fixture
def run_command(tmp_path):
    """Runs a program of a new environment, in a directory that holds weather.json."""
    venv.create(tmp_path / "env", with_pip=True)
    (tmp_path / "weather.json").write_text(json.dumps(WEATHER))
    # With a clone under its base directory, ccache finds the objects of the checkout's build.
    variables = {"TMPDIR": tmp_path, "CCACHE_BASEDIR": tmp_path, "VITGEN_CACHE": tmp_path / "cache"}
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"} | variables

    def run_command(program, *arguments, text="", check=True):
        command = [tmp_path / "env" / "bin" / program, *arguments]
        process = subprocess.run(
            command, cwd=tmp_path, env=environment, input=text, capture_output=True, text=True
        )
        assert (process.returncode == 0) == check, process.stdout + process.stderr
        return process.stdout if check else process.stderr

    return run_command


def check_installation(run_command):
    assert run_command("python", "-c", DECODE_SCRIPT) == "[1 0 0]\n"
    arguments = ["decode", "weather.json", "-", "--report", "path", "--engine"]
    assert "Sunny Rainy Rainy" in run_command(
        "vitgen", *arguments, "generated", text="walk shop clean\n"
    )
    assert "GraphBLAS" in run_command("vitgen", *arguments, "graphblas", text="walk\n", check=False)
    assert "vitgen[spark]" in run_command(
        "python", "-c", "import vitgen; vitgen.spark", check=False
    )


def test_a_wheel(run_command, tmp_path):
    # Beside the checkout's own build, ccache sees the same relative paths.
    options = ["--no-deps", "--no-build-isolation", "-w", tmp_path]
    options.append("--config-settings=build-dir=build-wheel")
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", *options, ROOT], check=True)
    (wheel,) = tmp_path.glob("vitgen-*.whl")
    files = zipfile.ZipFile(wheel).namelist()
    assert {"vitgen/py.typed", "vitgen/_core.pyi", "vitgen/spark/_fasta.py"} <= set(files)
    run_command("pip", "install", wheel)
    check_installation(run_command)

    # As on a machine without LLVM: the plug-in depends on a library that does not exist.
    (library,) = tmp_path.glob("env/lib/*/site-packages/vitgen/lib/libvitgen_clang.so")
    library.write_bytes(library.read_bytes().replace(b"libclang-cpp.so", b"libclang-xyz.so"))
    script = """import vitgen
print(vitgen.compile(start=[1], transitions=[[1]], engine={!r}).score([[-2]]))"""
    assert "libclang-xyz.so" in run_command("python", "-c", script.format("generated"), check=False)
    assert float(run_command("python", "-c", script.format("auto"))) == pytest.approx(-2)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_a_git_url(run_command):
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
    # Without CUDA, as most users are.
    settings = ["build-dir=build-wheel", "cmake.define.VITGEN_CUDA=OFF"]
    options = [f"--config-settings={setting}" for setting in settings]
    run_command("pip", "install", *options, f"git+{ROOT.as_uri()}@{commit}")
    check_installation(run_command)
