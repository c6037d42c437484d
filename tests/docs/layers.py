"""scripts/check-layers finds each kind of fault."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "check-layers"


def check(includes):
    with tempfile.TemporaryDirectory() as folder:
        design, sources = Path(folder, "design.md"), Path(folder, "src")
        design.write_text("| `upper` | a |\n| `lower` | b |\n")
        for name, header in includes.items():
            (sources / name).parent.mkdir(parents=True, exist_ok=True)
            (sources / name).write_text(f'#include "{header}"\n')
        return subprocess.run([sys.executable, SCRIPT, design, sources], text=True,
                              capture_output=True)


class LayersTest(unittest.TestCase):
    def test_downwards_is_allowed(self):
        self.assertEqual(check({"upper/a.c": "lower/b.h", "lower/b.h": "lower/c.h"}).returncode, 0)

    def test_faults(self):
        for includes, message in [({"lower/b.c": "upper/a.h"}, "lower/b.c includes upper/a.h"),
                                  ({"lower/b.h": "lower/c.h", "lower/c.h": "lower/b.h"}, "cycle"),
                                  ({"other/d.c": "lower/b.h"}, "other/d.c is in no layer")]:
            result = check(includes)
            self.assertEqual(result.returncode, 1)
            self.assertIn(message, result.stderr)


if __name__ == "__main__":
    unittest.main()
