"""Builds the engine. Everything else is in pyproject.toml."""

from glob import glob

from setuptools import Extension, setup

setup(
    ext_modules=[
        Extension(
            "clew.tracing._engine",
            sources=sorted(glob("src/clew/tracing/engine/*.c")),
            depends=sorted(glob("src/clew/tracing/engine/*.h")),
            extra_compile_args=["-std=c11", "-O2", "-fvisibility=hidden", "-flto", "-fno-plt", "-Wall", "-Wextra"],
            extra_link_args=["-flto"],
        )
    ]
)
