"""The ways to start a job, each behind the protocol of `job.py`."""
