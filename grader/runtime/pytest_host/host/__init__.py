"""The host process: it runs pytest outside the sandbox, and talks to the student's job."""
