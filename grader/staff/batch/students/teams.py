"""Credits a team's submission to all of its members. `roster.add_roster` calls this.

The roster is staff's sheet of enrolled students, and the download is the class's submissions from a
course platform. If the roster puts Ann and Bo in the team "Owls", and the download has a folder
`owls` or a submission by Ann alone, then both students get that submission's grade.

In the roster, a column Team means that the members share one submission. A column Group might only
name tutorial groups, so a group counts as a team only if a submission is named after it.

A `Cohort` is the class as the download shows it, with an `Entry` for each submission. An entry's
`parts` are keyed by the names of its files or folders in the download, and its `label` names the
submission in messages. Its *owner* is the first of its `students`: a person, or a placeholder for a
team. An *enrolled* student, or *member*, is a separate `Student` made from a row of the roster.

An owner's `id` comes from the download, such as a folder's name. `roster_id` is the ID of the
roster's row that the owner was matched to, or is empty. `is_numbered` means that `id` is a number
that the platform assigned, which may be a group's number.
"""

from __future__ import annotations

from collections import defaultdict

from grader.model.errors import Mistake
from grader.staff.batch.students.directory import Directory
from grader.staff.batch.students.names import words_of
from grader.staff.batch.students.people import Cohort, Entry, Student
from grader.staff.batch.students.sheets import Row

# What staff write in the column for a student without a team, in the form of `_team_key`.
_NO_TEAM = {"n a", "na", "nan", "none", "null", "no team", "tbd", "solo", "individual"}


class Teams:
    """The roster's teams, and the submissions that are named after them."""

    def __init__(self, cohort: Cohort, rows: dict[Student, Row]) -> None:
        self._rows = rows
        self._members: dict[str, list[Student]] = defaultdict(list)
        for enrolled, row in rows.items():
            team = _team_key(row["team"]) or _team_key(row["group"])
            if team:
                self._members[team].append(enrolled)
        # A Directory finds students by name in any word order. Here each team poses as a student,
        # so that "Team Red" also matches "red-team".
        self._directory = Directory(Student(team, team) for team in self._members)
        # For each owner who is named after a team: that team, and the owner's submission.
        self._named: dict[Student, tuple[str, Entry]] = {}
        # The submitters for whom the download gives only an ID. They are noted now, because
        # `add_roster` fills in their names from the roster before it calls `join`.
        self._nameless = {student for student in cohort.students if not student.name}
        # The start that all submissions' names share, such as `hw1-` in `hw1-owls`.
        prefix = cohort.shared_prefix()
        for entry in cohort.entries if self._members else ():
            team = self._team_called(entry.students[0], prefix)
            if team:
                self._named[entry.students[0]] = team, entry

    def is_team(self, owner: Student) -> bool:
        """Whether this submitter is a team with a platform's number, which is no student's ID."""
        return owner.is_numbered and owner in self._named

    def join(self, handed_in: dict[Student, list[Entry]]) -> set[Student]:
        """Adds members who handed in nothing to their team's submission, and returns those members.

        `handed_in` maps each enrolled student who was found in the download to their submissions.
        """
        entries = self._claim_named(handed_in)
        joined = set()
        for team, members in self._members.items():
            # Skip a mere tutorial group: it is from the column Group, and no submission has its
            # name.
            if not entries[team] and not any(_team_key(self._rows[m]["team"]) for m in members):
                continue
            entries[team] |= {e.label: e for member in members for e in handed_in.get(member, ())}
            for entry in entries[team].values():
                entry.team = team
            for member in members:
                if member in handed_in or not entries[team]:
                    continue
                if len(entries[team]) > 1:
                    raise self._rows[member].mistake(
                        f"Team {team} has several submissions: {', '.join(entries[team])}.",
                        "Remove those that don't count from the download.",
                    )
                next(iter(entries[team].values())).students.append(member)
                joined.add(member)
        return joined

    def _claim_named(self, handed_in: dict[Student, list[Entry]]) -> dict[str, dict[str, Entry]]:
        """For each team, the submissions that are named after it, by their labels.

        A placeholder student that only stood for the team is removed, so that `join` can add the
        real members.
        """
        entries: dict[str, dict[str, Entry]] = defaultdict(dict)
        for owner, (team, entry) in self._named.items():
            members = self._members[team]
            is_member = owner.roster_id in [member.id for member in members]
            # The owner matched a row of the roster, either without a name or outside this team.
            if owner.roster_id and (owner in self._nameless or not is_member):
                continue  # a person, whose ID or name happens to be that team's
            # Label the submission by its first file or folder, since several submissions that are
            # named after one team must have different labels.
            if self.is_team(owner):
                entry.label = next(iter(entry.parts), entry.label)
            # The owner is not on the roster, and so is a placeholder for the team.
            if not owner.roster_id and any(member not in handed_in for member in members):
                entry.students = []
                for member in members:
                    member.notes += owner.notes
            entries[team][entry.label] = entry
        return entries

    def _team_called(self, owner: Student, prefix: str) -> str:
        """The key of the team with this submitter's name (or ID, if nameless). Empty if none."""
        names = [owner.name] if owner.name else [owner.id, owner.id.removeprefix(prefix)]
        for name in names:
            if _team_key(name) in self._members:
                return _team_key(name)
            found = self._directory.with_name(name)
            if len(found) > 1:
                raise Mistake(
                    f"The submission of {name} could be team {found[0].id}'s or {found[1].id}'s.",
                    "Rename one in the roster and in the download.",
                )
            if found:
                return found[0].id
        return ""


def _team_key(name: str) -> str:
    """A team's normalised name. Empty for a placeholder such as "N/A" or "solo"."""
    key = " ".join(words_of(name))
    return "" if key in _NO_TEAM else key
