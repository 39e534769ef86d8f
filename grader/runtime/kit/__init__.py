"""The students' checker, `check.pyz`."""
