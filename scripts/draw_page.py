"""Takes docs/images/page.png from a running `vtg serve`: `python scripts/draw_page.py ADDRESS`.

The videos are examples/fireworks.mp4 and parts of it. It needs Playwright and Chromium.
"""

import io
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

from vtg_tf.video.media.cutting import save_clip

_ROOT = Path(__file__).parents[1]
_PARTS = {"skyline": (0, 1.6), "first-rockets": (2, 6), "finale": (9, 16)}
_PATIENCE_MS = 600_000
_DRAWN = """() => [...document.querySelectorAll("canvas")].every(
    (canvas) => canvas.getContext("2d").getImageData(160, 90, 1, 1).data[3])"""


def take(page: Page, videos: list[Path]) -> Image.Image:
    """The page with `videos` analysed, the first of them open, and a search made."""
    page.set_input_files("#file", videos)
    expect(page.locator("#count")).to_have_text(f"{len(videos)} videos", timeout=_PATIENCE_MS)
    page.get_by_role("searchbox").fill("colourful fireworks burst in the sky")
    page.keyboard.press("Enter")
    page.wait_for_selector(".stills")
    page.wait_for_function(_DRAWN)
    page.get_by_role("slider").fill("7")
    page.wait_for_function("() => !document.querySelector('video').seeking")
    page.evaluate("() => { document.activeElement.blur(); scrollTo(0, 0); }")
    page.wait_for_timeout(3000)  # For the player's spinner to fade.
    bottom = page.evaluate("document.querySelector('.result').getBoundingClientRect().bottom")
    picture = Image.open(io.BytesIO(page.screenshot(full_page=True))).convert("RGB")
    return picture.crop((0, 0, picture.width, round(bottom) + 16))


def main(address: str) -> None:
    videos = [_ROOT / "examples/fireworks.mp4"]
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        for name, span in _PARTS.items():
            videos.append(Path(folder, f"{name}.mp4"))
            save_clip(videos[0], span, videos[-1])
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(_PATIENCE_MS)
        page.goto(address)
        picture = take(page, videos)
    small = picture.quantize(256, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE)
    small.save(_ROOT / "docs/images/page.png", optimize=True)


if __name__ == "__main__":
    main(sys.argv[1])
