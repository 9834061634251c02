"""Builds the engine. Everything else is in pyproject.toml."""

from glob import glob

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

MSVC_FLAGS = ["/std:c11", "/utf-8"]  # setuptools adds /O2, /GL and /W3
GNU_FLAGS = ["-std=c11", "-O2", "-fvisibility=hidden", "-flto", "-fno-plt", "-Wall", "-Wextra", "-Wvla"]


class BuildEngine(build_ext):
    def build_extension(self, extension: Extension) -> None:
        is_msvc = self.compiler.compiler_type == "msvc"
        extension.extra_compile_args = MSVC_FLAGS if is_msvc else GNU_FLAGS
        extension.extra_link_args = [] if is_msvc else ["-flto"]
        super().build_extension(extension)


setup(
    cmdclass={"build_ext": BuildEngine},
    ext_modules=[
        Extension(
            "clew.tracing.engine._native",
            sources=sorted(glob("src/clew/tracing/engine/*/*.c")),
            depends=sorted(glob("src/clew/tracing/engine/*/*.h")),
            include_dirs=["src/clew/tracing/engine"],
        )
    ],
)
