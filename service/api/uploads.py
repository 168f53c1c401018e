"""A table of samples that arrives in a form."""

import re
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fastapi import Request
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from designer.variables import Variable
from service.api.bodies import MIB, MOST_BYTES, MOST_VARIABLES, chunks_of, refusing_faults
from service.api.design_models import TableForm
from service.api.problems import ProblemError, invalid
from service.sample_space import space_of
from service.space_file import read_space
from service.tables import Samples, read_samples

FORM = "multipart/form-data"
FILES, REPEATABLE = ("file", "space"), ("bounds", "variables")
LONGEST_FIELD = 2**16
LONGEST_FILE_NAME = 60


@asynccontextmanager
async def table_form(request: Request) -> AsyncIterator[TableForm]:
    """Its files are on the disk until the block ends."""
    parser = MultiPartParser(
        request.headers,
        chunks_of(request, MOST_BYTES),
        max_files=len(FILES),
        max_fields=MOST_VARIABLES + len(TableForm.model_fields),
        max_part_size=LONGEST_FIELD,
    )
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise ProblemError(422, f"The form cannot be read. {error.message}") from None
    try:
        with refusing_faults():
            fields = TableForm.model_validate(_fields_of(form))
        yield fields.model_copy(update={"name": fields.name or _file_name(fields.file)})
    finally:
        await form.close()


def samples_of(form: TableForm) -> tuple[Samples, dict[str, Variable]]:
    if form.space and (form.bounds or form.variables):
        raise ValueError("space gives the variables and their bounds: leave out bounds and variables.")
    if form.space and form.space.size > MIB:
        raise ProblemError(413, "The space file is larger than the limit of 1 MiB.")
    names = [name for listing in form.variables for name in listing.split(",")] or None
    with TemporaryDirectory() as folder:
        space = read_space(_saved(form.space, folder)) if form.space else None
        samples = read_samples(
            _saved(form.file, folder), form.objective, names, decimal=form.decimal, space=space
        )
    if space is not None:
        return samples, space
    space, notes = space_of(samples, form.bounds, option_mark="")
    return replace(samples, notes=(*samples.notes, *notes)), space


def _fields_of(form: FormData) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in form.multi_items():
        if not (value.filename or value.size if isinstance(value, UploadFile) else value):
            continue  # A browser sends the fields that were left empty, too.
        if isinstance(value, UploadFile) != (name in FILES) and name in TableForm.model_fields:
            wanted = f"a file, as in  curl -F {name}=@PATH" if name in FILES else "text, not a file"
            raise invalid(f"The field {name!r} must be {wanted}.", name)
        if name in REPEATABLE:
            fields.setdefault(name, []).append(value)
        elif fields.setdefault(name, value) is not value:
            raise invalid(f"The field {name[:60]!r} occurs twice. Keep one.", name)
    return fields


def _saved(upload: UploadFile, folder: str) -> Path:
    """The readers take a path, choose the format by its ending, and quote its name in their messages."""
    with (path := Path(folder) / _file_name(upload)).open("wb") as file:
        shutil.copyfileobj(upload.file, file)
    return path


def _file_name(upload: UploadFile) -> str:
    """One that can name nothing but a file in the folder."""
    return re.sub(r"[^\w .()-]", "_", upload.filename or "")[-LONGEST_FILE_NAME:].strip(". ") or "table"
