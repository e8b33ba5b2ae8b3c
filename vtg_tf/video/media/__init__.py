"""Reading and writing video files: their clocks, frames, sound, clips and thumbnails."""
