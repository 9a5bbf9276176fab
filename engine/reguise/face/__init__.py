"""Pixels in; faces, their quality, their liveness and their features out."""
