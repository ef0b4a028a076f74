"""Headless Chromium helpers. Run as a script, it generates the README's screenshot:

python tests/report/browser.py report/report.html docs/report.png
"""

import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

CHROMIUM_PATH = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@contextmanager
def launch_chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM_PATH, args=["--disable-gpu", "--disable-quic"]
        )


def save_screenshot(report_path, image_path):
    """Save the page at `report_path`, down to its navigation bar, to `image_path`."""
    with launch_chromium() as browser:
        page = browser.new_page(
            viewport={"width": 1180, "height": 800}, device_scale_factor=1.5, offline=True
        )
        page.goto(Path(report_path).resolve().as_uri())
        navigation_box = page.locator("nav").bounding_box()
        clip_area = {
            "x": 0,
            "y": 0,
            "width": 1180,
            "height": navigation_box["y"] + navigation_box["height"] + 16,
        }
        page.screenshot(path=image_path, clip=clip_area, full_page=True)


if __name__ == "__main__":
    save_screenshot(*sys.argv[1:])
