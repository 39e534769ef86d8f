import sys
from pathlib import Path

source, target = map(Path, sys.argv[1:])
if not source.exists():
    sys.exit("There is no such file.")
target.write_text(f"Total {sum(map(int, source.read_text().split()))}")
