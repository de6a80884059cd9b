"""Reads one line of text from a picture, with the model that ships in RapidOCR. A doubtful reading is no reading."""

from __future__ import annotations

import threading
from functools import cache
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from PIL.Image import Image

# Of the least certain character. An average would let one doubtful digit hide among sure ones.
SURE = 0.9
MAX_PIXELS = 4_000_000  # far above any drawn value, and cheap to decode
MAX_ASPECT = 60  # about 120 characters; the model's time and memory grow with a line's length
CONTRAST = 48  # of 255, by which ink differs from the background
FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP")
# The line is read twice, at the model's own height, and the readings must agree: a misread rarely survives a stretch.
HEIGHT = 48
STRETCHES = (1.0, 1.25)

_one_at_a_time = threading.Lock()


def read_picture(content: bytes) -> str | None:
    """The text, or None if the picture is broken, blank, more than one line or hard to read."""
    grey = _decoded(content)
    line = None if grey is None else _line_in(grey)
    if line is None:
        return None
    first, second = (_recognised(line, stretch) for stretch in STRETCHES)
    return first if first and second and first.replace(" ", "") == second.replace(" ", "") else None


def _decoded(content: bytes) -> Image | None:
    from PIL import Image, ImageStat

    try:
        picture = Image.open(BytesIO(content), formats=FORMATS)
        if picture.width * picture.height > MAX_PIXELS:
            return None
        colour = picture.convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    # A canvas is usually transparent, and light text on it was meant for a dark page.
    grey, opacity = colour.convert("L"), colour.getchannel("A")
    is_light = ImageStat.Stat(grey, opacity).mean[0] > 127
    return Image.composite(grey, Image.new("L", grey.size, 0 if is_light else 255), opacity)


def _line_in(grey: Image) -> Image | None:
    """The one line of ink, dark on light, with a margin."""
    from PIL import Image, ImageOps

    pixels = np.asarray(grey).astype(np.int16)
    if (background := int(np.median(pixels))) < 128:
        pixels, background = 255 - pixels, 255 - background
    ink = np.abs(pixels - background) > CONTRAST
    rows, columns = np.flatnonzero(ink.any(axis=1)), np.flatnonzero(ink.any(axis=0))
    if not len(rows):
        return None
    # Dots and accents stand apart from their line too, but are small.
    bands = sorted(len(band) for band in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1))
    if len(bands) > 1 and 2 * bands[-2] > bands[-1]:
        return None
    line = Image.fromarray(pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1].astype(np.uint8))
    line = ImageOps.expand(line, max(line.height // 3, 2), background)
    return line if line.width <= MAX_ASPECT * line.height else None


def _recognised(line: Image, stretch: float) -> str | None:
    from PIL.Image import Resampling
    from rapidocr.ch_ppocr_rec import TextRecInput

    width = max(round(line.width * HEIGHT / line.height * stretch), 1)
    pixels = np.asarray(line.resize((width, HEIGHT), Resampling.BICUBIC).convert("RGB"))
    with _one_at_a_time:
        found = _recogniser()(TextRecInput(img=pixels, return_word_box=True))
    text: str = found.txts[0]
    # Whether a gap is a space is often a toss-up, and changes no value.
    certainties = (sure for sign, sure in zip(text, found.word_results[0].confs, strict=False) if not sign.isspace())
    return " ".join(text.split()) if min(certainties, default=0.0) >= SURE else None


@cache
def _recogniser() -> Any:
    """Only the model that reads a line. The picture is the line, so there is nothing to detect."""
    from PIL import Image
    from rapidocr import RapidOCR

    engine = RapidOCR(params={"Global.log_level": "error", "EngineConfig.onnxruntime.intra_op_num_threads": 1})
    engine(Image.new("RGB", (HEIGHT, HEIGHT)), use_det=False, use_cls=False, use_rec=True)  # loads it
    return engine.text_rec
