"""Works with a plate beside your code, and reports what it saw."""

from grader import show


def shaken(plate_class, count, mode, seed, kicks, field=None):
    """The grains after a step with each kick. A kick of None stands for the default."""
    plate = _plate(plate_class, count, mode, seed, field)
    for kick in kicks:
        show("plate.step()" if kick is None else f"plate.step({kick})")
        plate.step() if kick is None else plate.step(kick)
    return _places(plate)


def unseeded(plate_class):
    """The grains of two plates that were given no seed."""
    return [_places(_plate(plate_class, 2, (2, 3))) for _ in range(2)]


def field_calls(plate_class, count, mode, seed):
    """Where the grains lay, and the arguments that the field got during one step."""
    calls = []

    def always_one(x, y, mode):
        calls.append((x, y, tuple(mode)))
        return 1.0

    plate = _plate(plate_class, count, mode, seed, always_one)
    places = [(grain.x, grain.y) for grain in plate.grains]
    calls.clear()
    show("plate.step()")
    plate.step()
    return places, calls


def agitation_of(plate_class, places, mode, field):
    plate = _plate_with(plate_class, places, mode, field)
    show("plate.agitation()")
    return plate.agitation()


def picture_of(plate_class, places, size):
    """`size` is (width, height), or () for the default."""
    plate = _plate_with(plate_class, places, (2, 3))
    show(f"plate.render({', '.join(map(str, size))})")
    return plate.render(*size)


def long_run(plate_class, count, mode, seed, steps, field):
    plate = _plate(plate_class, count, mode, seed, field)
    show(f"for _ in range({steps}): plate.step()")
    for _ in range(steps):
        plate.step()
    return _places(plate)


def _plate(plate_class, count, mode, seed=None, field=None):
    options = {} if seed is None else {"seed": seed}
    words = [str(count), str(mode), *(f"seed={value}" for value in options.values())]
    if field:
        options["field"] = field
        words.append(f"field={getattr(field, '__name__', 'field')}")
    show(f"plate = Plate({', '.join(words)})")
    return plate_class(count, mode, **options)


def _plate_with(plate_class, places, mode, field=None):
    plate = _plate(plate_class, len(places), mode, 1, field)
    for index, (x, y) in enumerate(places):
        show(f"plate.grains[{index}].x, plate.grains[{index}].y = {x}, {y}")
        plate.grains[index].x, plate.grains[index].y = x, y
    return plate


def _places(plate):
    show("[(grain.x, grain.y) for grain in plate.grains]")
    return [(grain.x, grain.y) for grain in plate.grains]
