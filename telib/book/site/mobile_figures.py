"""Serve small screens the mobile image that `show_figure` stores in each output's metadata."""

import base64
import hashlib

from ..utilities.stored_outputs import get_image_output
from .page import Page

_MOBILE_MEDIA_QUERY = "screen and (max-width: 540px)"


def add_mobile_images(page: Page) -> None:
    for output in filter(None, map(get_image_output, page.cells)):
        if mobile_png := output["metadata"].get("narrow"):
            # MyST-NB names an image file after its SHA-256 digest.
            digest = hashlib.sha256(base64.b64decode(output["data"]["image/png"])).hexdigest()
            path = f"_images/{digest}-narrow.png"
            (page.output_directory / path).parent.mkdir(exist_ok=True)
            (page.output_directory / path).write_bytes(base64.b64decode(mobile_png))
            for image in page.body.select(f'img[src$="{digest}.png"]'):
                source = page.body.new_tag(
                    "source", media=_MOBILE_MEDIA_QUERY, srcset=page.root_url + path
                )
                image.wrap(page.body.new_tag("picture")).insert(0, source)
