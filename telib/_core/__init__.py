"""Private primitives: series → codes → windows → counts → information."""
