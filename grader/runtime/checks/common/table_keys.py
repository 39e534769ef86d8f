"""The keys with which a check says how arrays and tables compare."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field, replace
from typing import Any

from grader.model.errors import Mistake
from grader.runtime.compare.tolerance import Aspect, Leeway

_HAS_A_TABLE = re.compile(r'\{"(array|table|index)":')


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class TableKeys:
    """Keys for each kind of check that compares values with the reference's."""

    ignore: list[Aspect] = field(default_factory=list)
    """What doesn't count in an array or a table."""
    same_dtype: bool = False
    """An array or a column must have the dtype of the reference's."""

    def with_table_keys(self, leeway: Leeway) -> Leeway:
        """The leeway with what these keys say."""
        return replace(leeway, ignored=self.ignore, same_dtype=self.same_dtype)

    def refuse_idle_table_keys(self, compared: Any) -> None:
        """Refuses these keys unless one of the trees that are `compared` has an array or table."""
        if (self.ignore or self.same_dtype) and not _HAS_A_TABLE.search(json.dumps(compared)):
            raise Mistake(
                "This check compares no array or table with the reference's.",
                "Remove this key. To ignore the order of a list, sort it in the call.",
                key=("ignore" if self.ignore else "same_dtype",),
            )
