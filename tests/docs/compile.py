"""Compiles and links every C block of the manual, and each public header alone in C and C++.

A block without a main function is taken as the body of one, with the names of context.h in scope.
"""
import argparse
import pathlib
import re
import subprocess
import sys
import tempfile

from blocks import blocks

HERE = pathlib.Path(__file__).resolve().parent
ROOT = HERE.parent.parent
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
WITHOUT_CXX_BINDINGS = ["-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX"]


def program_of(block):
    text = f'#line {block.line} "{block.path}"\n{block.text}'
    if re.search(r"^int main\(", block.text, re.MULTILINE):
        return text
    includes = "".join(re.findall(r"^#include .*\n", text, re.MULTILINE))
    body = re.sub(r"^#include .*$", "", text, flags=re.MULTILINE)
    return f'#include "{HERE}/context.h"\n{includes}int main(void)\n{{\n{body}}}\n'


def compiles(source, compiler, language, *flags):
    standard = {"c": "-std=c11", "c++": "-std=c++11"}[language]
    command = [compiler, standard, *STRICT, f"-I{ROOT}/include", "-x", language, "-", "-x", "none"]
    return subprocess.run([*command, *flags], input=source, text=True).returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cc", required=True)
    parser.add_argument("--include", action="append", default=[])
    parser.add_argument("link", nargs="+")
    options = parser.parse_args()
    system = [f"-isystem{folder}" for folder in options.include]

    pages = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
    found = [block for page in pages for block in blocks(page, "c")]
    failed = [] if found else ["the manual has no C block"]
    with tempfile.TemporaryDirectory() as folder:
        failed += [f"{block.path}:{block.line}" for block in found
                   if not compiles(program_of(block), options.cc, "c", *system, *options.link,
                                   "-Wno-unused-variable", "-o", f"{folder}/program")]
    failed += [f"{header} in {language}"
               for header in sorted(ROOT.glob("include/coll/*.h")) for language in ("c", "c++")
               if not compiles(f"#include <coll/{header.name}>\nint used;\n", options.cc, language,
                               *system, *WITHOUT_CXX_BINDINGS, "-fsyntax-only")]
    sys.exit("\n".join(f"does not compile: {what}" for what in failed) or None)


if __name__ == "__main__":
    main()
