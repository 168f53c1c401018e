"""Training jobs: submit, watch, cancel, resume."""

import math
from datetime import datetime
from pkgutil import resolve_name
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import or_, select

from designer.extras import install_advice, is_installed
from designer.training.targets import TARGETS
from service.api.bodies import Label, RequestModel, described_body, json_body
from service.api.context import Database, ServiceSettings
from service.api.paging import LARGEST_PAGE, Page, Paging
from service.api.problems import ProblemError, documented
from service.jobs import offers
from service.jobs.queue import JobQueue, QueueFullError
from service.json_text import utf8_json
from service.store.records import NotFoundError
from service.store.training_schema import JobStatus, job_metrics, jobs

LARGEST_RECIPE = 64 * 2**10
RETRY_SECONDS = 60

router = APIRouter(prefix="/v1", tags=["training"])

TargetName = Literal["designer", "moead", "planning", "morl"]

_UNKNOWN: dict[int | str, str] = {404: "No job has this id."}
_FULL: dict[int | str, str] = {429: "The queue is full."}
_BAD_QUERY: dict[int | str, str] = {422: "A parameter is faulty."}


class JobRequest(RequestModel):
    name: Label | None = Field(None, description="A label, which the model inherits.")
    target: TargetName = "designer"
    recipe: dict[str, Any] = Field({}, description="Settings in place of the target's defaults.")
    start_from: Label | None = Field(
        None, description="A model's id, such as shipped-designer, to fine-tune."
    )
    family: Label | None = Field(None, description="A family of problems that the server offers.")
    problems: Label | None = Field(None, description="A set of planning problems that the server offers.")
    minutes: float | None = Field(
        None,
        gt=0,
        allow_inf_nan=False,
        description="Finish at the first validation after this much training.",
    )


class TrainingJob(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    name: str | None
    target: TargetName
    status: JobStatus
    iteration: int = Field(description="How many of the recipe's `iterations` are done.")
    checkpoint_iteration: int = Field(description="Where another attempt would go on from.")
    attempts: int
    validation_score: float | None = Field(description="The best so far. Higher is better.")
    default_score: float | None = Field(description="The shipped default's score on the same problems.")
    model: str | None = Field(description="The id of the resulting model, once the job has succeeded.")
    error: str | None = Field(description="Why it failed, or why its last attempt did.")
    recipe: dict[str, Any] = Field(description="With the defaults filled in.")
    start_from: str | None
    family: str | None
    problems: str | None
    minutes: float | None
    created_at: datetime
    finished_at: datetime | None


class TargetOffer(BaseModel):
    name: TargetName
    summary: str
    installed: bool
    limits: dict[str, int] = Field(description="The largest values that a job's recipe may have.")


class TrainingOptions(BaseModel):
    targets: list[TargetOffer]
    families: list[str]
    problems: list[str]


@router.get("/training-options", responses=documented({}))
def training_options(settings: ServiceSettings) -> TrainingOptions:
    """What a job can name on this server."""
    targets = []
    for name, target in TARGETS.items():
        installed = is_installed(target.extra)
        limits = resolve_name(target.recipe_class).JOB_LIMITS if installed else {}
        targets.append({"name": name, "summary": target.summary, "installed": installed, "limits": limits})
    problems = sorted(offers.problem_sets(settings.data_dir))
    options = {"targets": targets, "families": sorted(offers.families()), "problems": problems}
    return TrainingOptions.model_validate(options)


@router.post(
    "/training-jobs",
    status_code=202,
    openapi_extra=described_body(JobRequest),
    responses=documented(
        {413: "The body is too large.", 422: "The job is faulty, too large, or not installed here.", **_FULL}
    ),
)
def submit_job(
    asked: Annotated[JobRequest, json_body(JobRequest)],
    response: Response,
    engine: Database,
    settings: ServiceSettings,
) -> TrainingJob:
    """Queue a job. Its model is used only where a request names it, or once it is promoted."""
    target = TARGETS[asked.target]
    if not is_installed(target.extra):
        raise ProblemError(422, f"This server cannot train {asked.target}. {install_advice(target.extra)}")
    try:
        if len(utf8_json(asked.recipe)) > LARGEST_RECIPE:
            raise ProblemError(413, f"The recipe is larger than the limit of {LARGEST_RECIPE // 2**10} KiB.")
        local = offers.local_settings(asked.family, asked.problems, settings.data_dir)
        recipe = offers.job_recipe(target, asked.recipe, local, fine_tuning=asked.start_from is not None)
        public = {name: value for name, value in recipe.to_dict().items() if name not in recipe.LOCAL_FIELDS}
        job = JobQueue(engine).submit(**asked.model_dump(exclude={"recipe"}), recipe=public)
    except (ValueError, OverflowError, NotFoundError) as error:
        raise ProblemError(422, str(error)) from None
    except QueueFullError as error:
        raise ProblemError(429, str(error), retry_after=RETRY_SECONDS) from None
    response.headers["Location"] = f"/v1/training-jobs/{job.id}"
    return TrainingJob.model_validate(job)


@router.get("/training-jobs", responses=documented(_BAD_QUERY))
def list_jobs(engine: Database, paging: Paging, status: JobStatus | None = None) -> Page[TrainingJob]:
    """The newest first."""
    query = select(jobs) if status is None else select(jobs).where(jobs.c.status == status)
    with engine.connect() as connection:
        rows, token = paging.rows(connection, query, jobs.c.serial)
    return Page(items=[TrainingJob.model_validate(row) for row in rows], next_page_token=token)


@router.get("/training-jobs/{id}", responses=documented(_UNKNOWN))
def get_job(id: str, engine: Database) -> TrainingJob:
    """Its status, progress and scores."""
    return TrainingJob.model_validate(JobQueue(engine).get(id))


@router.get("/training-jobs/{id}/metrics", responses=documented(_UNKNOWN | _BAD_QUERY))
def list_job_metrics(
    id: str,
    engine: Database,
    paging: Paging,
    points: Annotated[
        int | None,
        Query(ge=1, le=LARGEST_PAGE, description="Thin to this many iterations, and as many validations."),
    ] = None,
) -> Page[dict[str, int | float | None]]:
    """A row for each iteration, the first first. A page's token is the last iteration that it holds."""
    job, number = JobQueue(engine).get(id), job_metrics.c.iteration
    query = select(job_metrics).where(job_metrics.c.job == job.id)
    if points is not None:
        step = max(math.ceil(job.iteration / points), 1)
        validated = min(job.recipe["validate_every"], job.recipe["iterations"])
        steps = (step, math.ceil(step / validated) * validated)
        query = query.where(or_(number == job.iteration, *(number % each == 0 for each in steps)))
    with engine.connect() as connection:
        rows, token = paging.rows(connection, query, number, descending=False)
    return Page(items=[row.metrics for row in rows], next_page_token=token)


@router.post("/training-jobs/{id}/cancel", responses=documented({**_UNKNOWN, 409: "The job has ended."}))
def cancel_job(id: str, engine: Database) -> TrainingJob:
    """A running job saves a checkpoint and stops, within seconds. It can be resumed."""
    return TrainingJob.model_validate(JobQueue(engine).cancel(id))


@router.post(
    "/training-jobs/{id}/resume",
    responses=documented({**_UNKNOWN, 409: "The job has succeeded, or is still stopping.", **_FULL}),
)
def resume_job(id: str, engine: Database) -> TrainingJob:
    """Queue a cancelled or failed job again. It goes on from its checkpoint."""
    try:
        return TrainingJob.model_validate(JobQueue(engine).resume(id))
    except QueueFullError as error:
        raise ProblemError(429, str(error), retry_after=RETRY_SECONDS) from None


@router.delete(
    "/training-jobs/{id}", status_code=204, responses=documented({**_UNKNOWN, 409: "The job has not ended."})
)
def delete_job(id: str, engine: Database) -> None:
    """Its metrics and checkpoint go with it. Its model stays."""
    JobQueue(engine).delete(id)
