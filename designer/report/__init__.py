"""A run as one HTML file that needs nothing else, and a front as an SVG image."""

from designer.report.front_chart import front_svg
from designer.report.page import write_report

__all__ = ["front_svg", "write_report"]
