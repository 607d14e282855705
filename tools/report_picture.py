#!/usr/bin/python3
"""Makes the README's picture from a report: tools/report_picture.py PAGE.html OUT.png"""

import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

# A few of the page's figures, side by side and without their captions.
COLLAGE = """<style>
body { max-width: none; padding: 12px; overflow: hidden }
main { display: grid; grid-template-columns: repeat(3, 1fr); gap: 12px }
section { display: contents }
header, h2, figcaption, section > * { display: none !important }
#decisions figure:nth-of-type(1), #thresholds figure:nth-of-type(1),
#embeddings figure:nth-of-type(2) { display: flex !important }
#preprocessing figure, #features figure:nth-of-type(1) { display: flex !important; order: 1 }
#features figure > :nth-child(n+4):nth-last-child(n+4), #features small { display: none }
.stages img { height: 110px }
.tiles.maps { grid-template-columns: repeat(8, 1fr) }
.legend { font-size: 11px; column-gap: 8px }
</style>"""
BACKGROUND_MARGIN = 12


def main(page: str, out: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        collage, shot = Path(folder, "collage.html"), Path(folder, "shot.png")
        collage.write_bytes(Path(page).read_bytes() + COLLAGE.encode())
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--window-size=1200,1200"]
        flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--screenshot={shot}"]
        subprocess.run(["chromium", *flags, collage.as_uri()], check=True, capture_output=True)
        image = Image.open(shot).convert("RGB")
    # The figures are white, and the page around them is not.
    figures = image.convert("L").point(lambda grey: grey == 255).getbbox()
    assert figures is not None, f"{page}: has no figures"
    image = image.crop((0, 0, image.width, figures[3] + BACKGROUND_MARGIN))
    image.quantize(256, Image.Quantize.FASTOCTREE).save(out, optimize=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
