"""Read a user's earlier evaluations from a table: CSV, TSV, xlsx, JSON or npz."""

from service.tables.samples import Samples, read_samples

__all__ = ["Samples", "read_samples"]
