"""Stand-ins: the proxies that a test gets in place of the student's classes and objects."""
