"""The pages on which decisions are found, read, judged and erased."""
