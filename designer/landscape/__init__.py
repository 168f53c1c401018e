"""Exploratory landscape analysis: numbers that describe a problem, from a sample of its values."""

from designer.landscape.classical import features
from designer.landscape.description import Landscape, describe
from designer.landscape.encoding import INPUT_NAMES, encode

__all__ = ["INPUT_NAMES", "Landscape", "describe", "encode", "features"]
