"""The calls that a driver wants the student to see."""

calls: list[str] = []


def show(call: str) -> None:
    """List this line in the report, in place of the driver's own call, if the case fails."""
    calls.append(str(call))
