"""Draws the pages' charts with the code of the HTML report. Only numbers come in, so no text is drawn."""

from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter
from pydantic import Field, FiniteFloat

from designer.inputs import MOST_OBJECTIVES
from designer.report.charts import LARGE, SMALL, Axis, Chart
from designer.report.front_chart import front_svg
from service.api.bodies import RequestModel, json_body
from service.api.paging import LARGEST_PAGE
from service.api.problems import refusing_bad_values
from service.design_record import MOST_EVALUATIONS

MOST_CHARTS, MOST_SERIES = 40, 4

router = APIRouter(prefix="/charts", include_in_schema=False)

Moment = Annotated[int, Field(ge=0, le=MOST_EVALUATIONS)]
Values = Annotated[list[FiniteFloat], Field(max_length=LARGEST_PAGE, fail_fast=True)]


class Series(RequestModel):
    style: Literal["steps", "line", "baseline", "points", "violations"]
    x: Annotated[list[Moment], Field(max_length=LARGEST_PAGE, fail_fast=True)]
    y: Values


class Curves(RequestModel):
    """The bottom axis counts from 0 to `end`. Unless `log` is given, the values decide on it."""

    series: Annotated[list[Series], Field(max_length=MOST_SERIES)]
    end: Moment
    log: bool | None = None


class CurvesRequest(RequestModel):
    charts: Annotated[list[Curves], Field(max_length=MOST_CHARTS)]
    small: bool


class FrontRequest(RequestModel):
    values: Annotated[list[Values], Field(max_length=LARGEST_PAGE, fail_fast=True)]
    maximize: Annotated[list[bool], Field(max_length=MOST_OBJECTIVES)]


@router.post("/curves")
def draw_curves(asked: Annotated[CurvesRequest, json_body(CurvesRequest)]) -> list[str]:
    with refusing_bad_values(), np.errstate(all="ignore"):
        return [_curves_svg(each, SMALL if asked.small else LARGE) for each in asked.charts]


@router.post("/front")
def draw_front(asked: Annotated[FrontRequest, json_body(FrontRequest)]) -> str:
    with refusing_bad_values():
        return front_svg(asked.values, maximize=asked.maximize)


def _curves_svg(curves: Curves, size: tuple[int, int]) -> str:
    values = np.array([value for series in curves.series for value in series.y])
    chart, lines = Chart("", curves.end, Axis.around(values, log=curves.log), size), []
    for series in curves.series:
        if series.style in ("steps", "baseline"):
            chart.steps(series.x, series.y, curves.end, series.style)
        elif series.style in ("points", "violations"):
            chart.dots(series.x, series.y, f"marks {series.style}")
        elif pixels := chart.pixels(series.x, series.y):
            corners = "L".join(f"{left:.1f} {top:.1f}" for left, top in pixels)
            lines.append(f'<path class="line" d="M{corners}h0"/>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {chart.width} {chart.height}" role="img">'
        f"{chart.drawing()}{''.join(lines)}</svg>"
    )
