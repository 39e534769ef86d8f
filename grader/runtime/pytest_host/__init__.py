"""Runs pytest and unittest files, and reports how each test ended.

By default the tests run outside the sandbox in a trusted process, the *host*, where student code
can't read them. The host gives the tests *stand-ins*: proxies for the student's objects, which stay
in a job. With `inside: true`, pytest runs in the job itself and there is no host.

`launch.py` is the entry point. The modules beside it run in the grader's process, while `host/` and
`standins/` run in the host. The job's side is in `worker/remote/`. `transcripts.py` saves most runs
of a class.
"""
