"""nbgrader reads this file when it is run from this folder."""

c = get_config()  # noqa: F821 (nbgrader provides it)

c.CourseDirectory.course_id = "bearing_tf"

# Seconds for one cell. The default of 30 could fail a right answer on a slow or busy computer.
c.Execute.timeout = 120

# nbgrader gives no marks to a cell that writes to standard error, as a harmless warning from NumPy
# or TensorFlow does. Our checks fail by raising an exception, so that output is dropped.
c.IgnorePattern.enabled = True
c.IgnorePattern.pattern = r"(?s)."
