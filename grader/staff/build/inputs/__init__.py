"""Drawing, narrowing, locking and shrinking a check's inputs."""
