"""The check of an `object`: series of steps, made on the reference's class and the student's."""
