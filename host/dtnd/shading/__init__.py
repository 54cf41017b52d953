"""Tone as ink: photos and filled shapes become strokes of the owner's pen."""
