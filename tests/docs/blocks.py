"""Finds the fenced blocks of code in a Markdown file. As a program, prints a language's first."""
import collections
import pathlib
import re
import sys

Block = collections.namedtuple("Block", "path line text")


def blocks(path, language):
    text = pathlib.Path(path).read_text()
    fence = rf"^ *```{re.escape(language)}\n(.*?)^ *```$"
    return [Block(path, text.count("\n", 0, match.start(1)) + 1, match[1])
            for match in re.finditer(fence, text, re.MULTILINE | re.DOTALL)]


if __name__ == "__main__":
    print(blocks(*sys.argv[1:])[0].text, end="")
