"""Putting an issue's update into words."""

from relay.platforms.linear.payloads import IssueData, IssueFields, Named

PRIORITIES = ("none", "urgent", "high", "medium", "low")


def priority_name(priority: float | None) -> str:
    names: dict[float, str] = dict(enumerate(PRIORITIES))
    return names.get(priority or 0, str(priority))


class Changes:
    """`updatedFrom` has ids, not names. The lines show those ids, and `unnamed` says what kind of thing each is."""

    def __init__(self, old: IssueFields, new: IssueData) -> None:
        self.lines: list[str] = []
        self.unnamed: dict[str, str] = {}
        given: list[Named | None] = [new.state, new.assignee, new.delegate, *new.labels]
        self._names = {named.id: named.name for named in given if named and named.name}
        changed = {field for field in old.model_fields_set if getattr(old, field) != getattr(new, field)}
        for label, kind in (("State", "state"), ("Assignee", "user"), ("Delegate", "user")):
            if (field := f"{label.lower()}_id") in changed:
                before, after = self._name(kind, getattr(old, field)), self._name(kind, getattr(new, field))
                self.lines.append(f"{label} changed from {before} to {after}.")
        if "priority" in changed:
            self.lines.append(f"Priority changed from {priority_name(old.priority)} to {priority_name(new.priority)}.")
        if "due_date" in changed:
            self.lines.append(f"Due date changed from {old.due_date or 'none'} to {new.due_date or 'none'}.")
        if "label_ids" in changed:
            had, has = set(old.label_ids or ()), set(new.label_ids or ())
            self.lines += [f"Label {self._name('label', label)} added." for label in sorted(has - had)]
            self.lines += [f"Label {self._name('label', label)} removed." for label in sorted(had - has)]
        if "team_id" in changed:
            former = new.previous_identifiers[-1] if new.previous_identifiers else "another team"
            self.lines.append(f"Moved from {former} to {new.identifier}.")
        if "title" in changed:
            self.lines.append(f'Title changed from "{old.title}" to "{new.title}".')
        if "description" in changed and (old.description or new.description):
            self.lines.append(f"Description changed from:\n{_quoted(old.description)}\nto:\n{_quoted(new.description)}")

    def _name(self, kind: str, entity_id: str | None) -> str:
        if not entity_id:
            return "nobody"
        if entity_id not in self._names:
            self.unnamed[entity_id] = kind
        return self._names.get(entity_id, entity_id)


def _quoted(text: str | None) -> str:
    return "".join(f"> {line}\n" for line in (text or "(empty)").splitlines())
