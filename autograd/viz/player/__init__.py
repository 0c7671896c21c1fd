"""The player: a story told frame by frame, on a page that computes nothing, or on slides.

`story.py` lists the frames, with words from `narration.py` and numbers from `gauges.py`.
`scene.py` draws the picture. `page.py` packs both with the scripts in `web/`, and `slides.py`
prints them.
"""
