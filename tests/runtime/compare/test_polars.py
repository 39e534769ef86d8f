"""Tables of Polars as results."""

import pytest
from harness import Course

SPEC = """
    title: Polars
    submit: [task.py]
    packages: [polars]
    checks:
      - {name: frame, points: 1, call: table()}
      - {name: series, points: 1, call: 'table()["rain"]'}
"""
TABLE = """
import polars as pl
def table():
    return pl.DataFrame({"town": ["a", "b", "c"], "rain": [0.3, None, 2.0]})"""


@pytest.mark.slow
def test_polars_tables_compare_by_labels_and_values(tmp_path):
    changes = {
        "narrower": ".cast({'rain': pl.Float32}).sort('town')",
        "doubled": ".with_columns(pl.col('rain') * 2)",
        "renamed": ".rename({'town': 'city'})",
    }
    results = Course(tmp_path, SPEC, TABLE).batch({n: TABLE + changes[n] for n in changes})
    assert results["narrower"].failed == []
    assert results["renamed"].failed == ["frame"]
    assert results["doubled"].failed == ["frame", "series"]
    assert "In row 0, column 'rain': expected 0.3, got 0.6." in results["doubled"].output("frame")
