"""Values as they cross the sandbox's wall. This runs on both sides of it."""
