"""`sprout doctor`: checking each thing that an installation needs."""
