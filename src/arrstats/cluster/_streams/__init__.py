"""Models of streams that change. They work row by row or frame by frame, on the host."""
