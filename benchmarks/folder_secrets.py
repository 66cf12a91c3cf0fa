"""How many made-up secrets are masked, and what is masked in folders that should hold none.

python -m benchmarks.folder_secrets SEED [FOLDER...]
"""

import sys
import time
from collections import Counter
from pathlib import Path
from random import Random

from lxml import html

from pi_web_research.folder.files import File, Folder
from pi_web_research.text.secrets import MASK, masked, secret_ranges
from tests.support.keys import secrets

ROUNDS = 400


def count_missed(seed):
    random, missed, total = Random(seed), Counter(), 0
    for _ in range(ROUNDS):
        for kind, (secret, line) in secrets(random).items():
            total += 1
            if masked(line.replace("{}", secret)) != line.replace("{}", MASK):
                missed[kind] += 1
    print(f"Masked exactly: {total - missed.total():,} of {total:,}. The rest: {dict(missed)}")


def show_masked(folder):
    files = characters = places = seconds = 0
    for file in Folder(folder).walk():
        if not (isinstance(file, File) and file.path.endswith((".html", ".txt", ".md", ".py"))):
            continue
        body = Path(file.real).read_bytes()
        is_html = file.path.endswith(".html")
        text = html.fromstring(body).text_content() if is_html else body.decode(errors="replace")
        start = time.process_time()
        ranges = secret_ranges(text)
        seconds += time.process_time() - start
        files, characters, places = files + 1, characters + len(text), places + len(ranges)
        for first, last in ranges:
            print(f"  {file.path}: {text[max(first - 30, 0) : first]!r} {text[first:last][:50]!r}")
    size = f"{files:,} files, {characters / 1e6:.0f} million characters"
    print(f"{folder}: {places} places in {size}, in {seconds:.1f} s of CPU")


if __name__ == "__main__":
    count_missed(int(sys.argv[1]))
    for name in sys.argv[2:]:
        show_masked(Path(name))
