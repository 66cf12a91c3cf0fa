"""What reading a PDF's structure costs and keeps, beside PDFium's plain text of the same file.

python benchmarks/pdfs.py FILE...
"""

import argparse
import io
import re
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import pypdfium2

from pi_web_research.reading.parsing.parse import Document, parse


def plain(body: bytes) -> str:
    texts = []
    with closing(pypdfium2.PdfDocument(body)) as pdf:
        for index in range(len(pdf)):
            with closing(pdf[index]) as page, closing(page.get_textpage()) as layer:
                texts.append(layer.get_text_range())
    return "\n".join(texts)


def ours(body: bytes) -> str:
    return parse(Document("https://example.com/", body)).text


def words(text: str) -> Counter[str]:
    return Counter(re.findall("[a-z]{3,}", text.lower().replace("\ufffe", "")))


def row(name: str, body: bytes, repeats: int) -> str:
    """The two readers take turns, and each is judged by its best time."""
    seconds, texts = {plain: [], ours: []}, {}
    for read in [plain, ours] * repeats:
        start = time.process_time()
        texts[read] = read(body)
        seconds[read].append(time.process_time() - start)
    pages, best = len(pypdfium2.PdfDocument(body)), min(seconds[ours])
    wanted = words(texts[plain])
    kept = (wanted & words(texts[ours])).total() / wanted.total()
    ratio = best / min(seconds[plain])
    return f"| {name} | {pages} | {best / pages * 1000:.1f} | {ratio:.1f} | {kept:.1%} |"


def repeated(body: bytes, copies: int) -> bytes:
    """The file's middle 50 pages, so many times over."""
    source, copy = pypdfium2.PdfDocument(body), pypdfium2.PdfDocument.new()
    middle = list(range(len(source)))[max(0, len(source) // 2 - 25) :][:50]
    copy.import_pages(source, middle * copies)
    copy.save(file := io.BytesIO())
    return file.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--scale", action="store_true", help="also make the first file longer")
    options = parser.parse_args()
    print("| File | Pages | CPU ms a page | Times plain text | Words kept |\n|---|---|---|---|---|")
    for file in options.files:
        print(row(file.name, file.read_bytes(), options.repeats), flush=True)
    for copies in (1, 5, 20) if options.scale else ():
        body = repeated(options.files[0].read_bytes(), copies)
        print(row(f"50 pages × {copies}", body, options.repeats), flush=True)


if __name__ == "__main__":
    main()
