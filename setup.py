"""Builds the engine. Everything else is in pyproject.toml."""

from glob import glob

from setuptools import Extension, setup

WARNINGS = ["-Wall", "-Wextra", "-Wvla"]

setup(
    ext_modules=[
        Extension(
            "clew.tracing.engine._native",
            sources=sorted(glob("src/clew/tracing/engine/*/*.c")),
            depends=sorted(glob("src/clew/tracing/engine/*/*.h")),
            include_dirs=["src/clew/tracing/engine"],
            extra_compile_args=["-std=c11", "-O2", "-fvisibility=hidden", "-flto", "-fno-plt", *WARNINGS],
            extra_link_args=["-flto"],
        )
    ]
)
