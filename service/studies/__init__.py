"""Studies: runs of an optimiser whose trials clients evaluate. The trials in the database are the truth."""
