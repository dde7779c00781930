"""Work that runs on a worker: the nightly job, re-fits and reports."""
